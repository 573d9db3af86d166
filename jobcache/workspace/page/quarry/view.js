// The quarry: the master CV and letter, in each language.

import { workspaceId } from "../data/address.js";
import { mayEdit } from "../data/connection.js";
import { child, put } from "../data/document.js";
import { recall, remember } from "../data/offline.js";
import { addEntry, entriesOf, languages, treeOf } from "../data/quarry.js";
import { Choices, Form, Heading, options } from "../ui/basics.js";
import { confirmed } from "../ui/dialogs.js";
import { EditorWithin } from "../ui/editor.js";
import { Checkbox, Field } from "../ui/fields.js";
import { languageName } from "../ui/format.js";
import { html, signal, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const KINDS = { cv: "CV", cl: "Letter" };
const SECTIONS = { cv: ["Contact", "Experience", "Skills", "Education"], cl: ["Opening", "Why me", "Why you", "Closing"] };
const PINNED = { cv: "Always first", cl: "Always used" };
const ABOUT = {
  cv: "Write down everything once. For each job, the entries that match its ad best come first.",
  cl: "Write several paragraphs a section, and each letter takes the best. {title} and {organization} are filled in.",
};
const USUAL_LANGUAGES = ["en", "de", "fr", "nl", "es", "it", "pt", "pl", "sv", "cs", "uk"];
const OWN_LANGUAGE = navigator.language.match(/^[a-z]{2,3}\b/)?.[0] ?? "en";
const LAST_USED = `quarry ${workspaceId}`;

const lastUsed = signal(recall(LAST_USED) ?? {});

export function QuarryView() {
  const [fullest] = useState(languages.value[0] ?? OWN_LANGUAGE);
  const [justAdded, setJustAdded] = useState(null);
  const { kind = "cv", language = fullest } = lastUsed.value;
  const choose = (choice) => remember(LAST_USED, (lastUsed.value = { kind, language, ...choice }));
  const codes = new Set([...languages.value, language, OWN_LANGUAGE, ...USUAL_LANGUAGES].sort((a, b) => languageName(a).localeCompare(languageName(b))));
  const sections = Map.groupBy(entriesOf(kind, language), (entry) => entry.section);
  const firsts = [...sections.values()].map(([first]) => first);

  function add(section) {
    choose({});
    setJustAdded(addEntry(kind, language, section));
  }

  function addSection({ name }, form) {
    if (name) add(name);
    form.reset();
  }

  function section([name, entries], index) {
    // A section stands where its first entry does, so moving that entry moves the section.
    const above = firsts[index - 1]?.position;
    const moveUp = () => put(child(treeOf(kind, language), entries[0].id), "position", (above + (firsts[index - 2]?.position ?? above - 2)) / 2);
    return html`<div class="stack" key="${kind} ${language} ${name}">
      <div class="row"><h2 class="grow">${name}</h2>${index > 0 && mayEdit.value && html`<button class="quiet" onClick=${moveUp}>Move up</button>`}</div>
      ${entries.map((entry) => html`<${Entry} key=${entry.id} entry=${entry} tree=${treeOf(kind, language)} kind=${kind} isNew=${entry.id === justAdded} />`)}
    </div>`;
  }

  const starter = (name) => html`<button title=${name} onClick=${() => add(name)}><span class="clipped">+ ${name}</span></button>`;
  return html`<section class="stack">
    <${Heading} title="Quarry: your master CV and letter">${ABOUT[kind]}<//>
    <div class="row">
      <${Choices} label="Document" labels=${KINDS} current=${kind} onChoose=${(chosen) => choose({ kind: chosen })} />
      <select aria-label="Language" value=${language} onChange=${({ target }) => choose({ language: target.value })}>
        ${options(Object.fromEntries([...codes].map((code) => [code, languageName(code)])))}
      </select>
    </div>
    ${[...sections].map(section)}
    ${mayEdit.value && html`
      <div class="row wrap">${[...new Set([...sections.keys(), ...SECTIONS[kind]])].map(starter)}</div>
      <${Form} class="row" onSubmit=${addSection}>
        <input name="name" required maxlength="200" placeholder="Another section" aria-label="New section" /><button>Add section</button>
      <//>
    `}
  </section>`;
}

function Entry({ entry: { id, title, text, pinned }, tree, kind, isNew }) {
  const card = useRef(null);
  const map = child(tree, id);
  useLayoutEffect(() => void (isNew && card.current.querySelector("input").focus()), []);
  async function remove() {
    if (!(title || text) || (await confirmed("Delete this entry?", "CVs and letters that were tailored from it stay.", "Delete"))) tree.delete(id);
  }
  return html`<div class="card stack tight entry" ref=${card}>
    <div class="row wrap">
      <${Field} label="Heading" hideLabel placeholder="Heading (optional)" maxlength="200" value=${title} onSave=${(typed) => put(map, "title", typed ?? "")} />
      <${Checkbox} checked=${pinned} onSave=${(on) => put(map, "pinned", on)}>${PINNED[kind]}<//>
      ${mayEdit.value && html`<button class="quiet danger" onClick=${remove}>Delete</button>`}
    </div>
    <${EditorWithin} map=${map} name="text" label="Text" hideLabel />
  </div>`;
}
