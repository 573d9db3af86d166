// A job's tailored CV and letter.

import { jobPath, link, send } from "./api.js";
import { button, confirmed, copy, download, fill, h, labelled, options } from "./dom.js";
import { languageName, prose } from "./format.js";
import { liveText } from "./inputs.js";
import { live, mayEdit } from "./live.js";

export function documentsPanel(id, save) {
  const texts = { tailored_cv: editor("CV", "tailored_cv", save), tailored_cl: editor("Letter", "tailored_cl", save) };
  const [start, ranking] = [h("div.row"), h("div")];
  const language = h("select", { ariaLabel: "Quarry language", "data-key": "language" });
  let job;

  async function tailor() {
    const replace = Boolean(job.tailored_cv || job.tailored_cl);
    const warning = "This job's CV and letter are replaced, with any changes that you made to them.";
    if (replace && !(await confirmed("Start again from the quarry?", warning, "Replace"))) return;
    const { cv } = await send("POST", `${jobPath(id)}/tailor`, { language: language.value, replace });
    const line = (match) => h("li", h("b", match.title || match.section), h("span.muted", ` ${match.words.join(", ")}`));
    const best = cv.filter((match) => match.score).slice(0, 5);
    fill(ranking, best.length > 0 && h("div.notice.stack.tight", h("b", "Your best matches with this ad"), h("ol", best.map(line))));
  }

  function show(latest) {
    job = latest;
    for (const [name, { area }] of Object.entries(texts)) area.show(job[name]);
    const { languages } = live.workspace;
    const chosen = [language.value, job.language, languages[0]].find((code) => languages.includes(code));
    fill(language, options(Object.fromEntries(languages.map((code) => [code, languageName(code)])))).value = chosen;
    const offer = languages.length
      ? [button("Tailor from the quarry", tailor, { className: "primary", "data-key": "tailor" }), language]
      : h("p.notice", h("span", "Put your experience in the ", h("a", { href: link("quarry") }, "quarry"), ", and we rank it against this ad."));
    fill(start, mayEdit() && offer);
  }
  return { element: h("div.stack", start, ranking, Object.values(texts).map((text) => text.element)), show };
}

function editor(label, name, save) {
  const area = liveText({ rows: 10 }, async (revision) => (await save({ [name]: revision }))[name]);
  const act = (verb, action) => button(verb, action, { className: "quiet", ariaLabel: `${verb} the ${label}` });

  function printIt() {
    const paper = document.body.appendChild(h("div.paper", prose(area.value)));
    const [address, title] = [location.href, document.title];
    // Browsers print the address in the margin, and this one holds the key. A CV goes to strangers.
    history.replaceState(null, "", location.pathname);
    document.title = label;
    const restore = () => {
      paper.remove();
      history.replaceState(null, "", address);
      document.title = title;
    };
    addEventListener("afterprint", restore, { once: true });
    print();
  }

  const actions = h(
    "div.row",
    act("Copy", () => copy(area)),
    act("Download", () => download(`${label}.md`, new Blob([area.value], { type: "text/markdown" }))),
    act("Print", printIt),
  );
  return { area, element: h("div.stack.tight", labelled(label, area), actions) };
}
