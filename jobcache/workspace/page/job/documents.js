// A job's tailored CV and letter.

import { link } from "../data/address.js";
import { get, jobPath, send } from "../data/api.js";
import { mayEdit, whenSaved } from "../data/connection.js";
import { recordOf, textOf } from "../data/jobs.js";
import { entriesOf, languages } from "../data/quarry.js";
import { download, options } from "../ui/basics.js";
import { confirmed, copy } from "../ui/dialogs.js";
import { EditorWithin } from "../ui/editor.js";
import { languageName } from "../ui/format.js";
import { html, useState } from "../vendor/libraries.js";
import { downloadPaper, fileName, printPaper } from "./paper.js";

export function Documents({ job }) {
  const [picked, pick] = useState(null);
  const [result, setResult] = useState(null);
  const language = [picked, job.language, languages.value[0]].find((code) => languages.value.includes(code));

  async function savedLetter() {
    await whenSaved();
    return (await get(jobPath(job.id))).tailored_cl;
  }

  async function tailor(request) {
    await whenSaved();
    setResult(await send("POST", `${jobPath(job.id)}/tailor`, request));
  }

  async function startAgain() {
    const replace = Boolean(textOf(job.id, "tailored_cv") || textOf(job.id, "tailored_cl"));
    const warning = "This job's CV and letter are replaced, with any changes that you made to them.";
    if (replace && !(await confirmed("Start again from the quarry?", warning, "Replace"))) return;
    await tailor({ language, replace });
  }

  async function choose(entries) {
    const warning = "The letter is written again from the chosen entries, without the changes that were made to it.";
    const edited = (await savedLetter()) !== result.letter;
    if (edited && !(await confirmed("Replace the letter?", warning, "Replace"))) return setResult({ ...result });
    await tailor({ language: result.language, replace: true, letter_entries: entries });
  }

  const offer = language
    ? html`<div class="row wrap">
        <button class="primary" onClick=${startAgain}>Tailor from the quarry</button>
        <select aria-label="Quarry language" value=${language} onChange=${({ target }) => pick(target.value)}>
          ${options(Object.fromEntries(languages.value.map((code) => [code, languageName(code)])))}
        </select>
      </div>`
    : html`<p class="notice"><span>Put your experience in the <a href=${link("quarry")}>quarry</a>, and we rank it against this ad.</span></p>`;
  return html`
    ${mayEdit.value && offer}
    ${result?.warnings.map((warning) => html`<p class="notice warn" role="alert">${warning}</p>`)}
    ${result && html`<${BestMatches} matches=${result.cv} /><${LetterEntries} result=${result} onChoose=${choose} />`}
    <${Document} job=${job} name="tailored_cv" label="CV" />
    <${Document} job=${job} name="tailored_cl" label="Letter" />
  `;
}

function BestMatches({ matches }) {
  const best = matches.filter((match) => match.score).slice(0, 5);
  const line = (match) => html`<li><b>${match.title || match.section}</b> <span class="muted">${match.words.join(", ")}</span></li>`;
  return best.length > 0 && html`<div class="notice stack tight"><b>Your best matches with this ad</b><ol>${best.map(line)}</ol></div>`;
}

/** Which entries went into the letter. A section's entries are alternatives, so some may be left out. */
function LetterEntries({ result: { language, letter_entries: used }, onChoose }) {
  const entries = entriesOf("cl", language).filter((entry) => entry.text.trim());
  const leftOut = entries.filter((entry) => !used.includes(entry.id)).length;
  const toggle = (id) => onChoose(entries.map((entry) => entry.id).filter((each) => used.includes(each) !== (each === id)));
  const line = ({ id, section, text }) => html`<label class="check" key=${id}>
    <input type="checkbox" checked=${used.includes(id)} onChange=${() => toggle(id)} /><span class="clipped"><b>${section}</b> ${text}</span>
  </label>`;
  return entries.length > 0 && html`<div class="notice stack tight" role="group" aria-label="The letter's entries">
    <b>${leftOut ? `The letter leaves out ${leftOut} of your ${entries.length} entries. Tick those that you want.` : "The letter has all of your entries."}</b>
    ${entries.map(line)}
  </div>`;
}

function Document({ job, name, label }) {
  const title = fileName(label, job);
  const actions = {
    Copy: copy,
    Print: (text) => printPaper(title, text),
    Download: (text) => downloadPaper(title, text),
    Markdown: (text) => download(`${title}.md`, new Blob([text], { type: "text/markdown" })),
  };
  const button = ([verb, act]) =>
    html`<button class="quiet" aria-label="${verb === "Markdown" ? "Save the Markdown of" : verb} the ${label}" onClick=${() => act(textOf(job.id, name))}>${verb}</button>`;
  return html`<div class="stack tight">
    <${EditorWithin} map=${recordOf(job.id)} name=${name} label=${label} lines=${8} />
    <div class="row wrap">${Object.entries(actions).map(button)}</div>
  </div>`;
}
