// The quarry: the master CV and letter, in each language.

import { get, send } from "./api.js";
import { arrange, button, choices, confirmed, fill, form, h, options } from "./dom.js";
import { languageName } from "./format.js";
import { liveText, liveValue } from "./inputs.js";
import { live, mayEdit, oneAtATime } from "./live.js";

const KINDS = { cv: "CV", cl: "Letter" };
const SECTIONS = { cv: ["Contact", "Experience", "Skills", "Education"], cl: ["Opening", "Why me", "Why you", "Closing"] };
const ABOUT = {
  cv: "Write down everything once. For each job, the entries that match its ad best come first.",
  cl: "Write several paragraphs a section, and each letter takes the best. {title} and {organization} are filled in.",
};
const USUAL_LANGUAGES = ["en", "de", "fr", "nl", "es", "it", "pt", "pl", "sv", "cs", "uk"];

export function quarryView() {
  const [tabs, about, list, starters] = [h("div"), h("p.muted"), h("div.stack"), h("div.row.wrap")];
  const language = h("select", { ariaLabel: "Language", onchange: () => load() });
  const section = h("input", { required: true, placeholder: "Another section", ariaLabel: "New section" });
  const cards = new Map();
  let kind = "cv";
  let justAdded;
  const path = () => `quarries/${kind}/${language.value}`;

  async function add(name) {
    justAdded = (await send("POST", path(), { section: name })).entry_id;
    section.value = "";
    await load();
  }

  function choose(chosen) {
    kind = chosen;
    return load();
  }

  const load = oneAtATime(async () => {
    const { languages } = live.workspace;
    const own = navigator.language.match(/^[a-z]{2,3}\b/)?.[0] ?? "en";
    const codes = new Set([...languages, own, ...USUAL_LANGUAGES]);
    const chosen = language.value || [...codes][0];
    fill(language, options(Object.fromEntries([...codes].map((code) => [code, languageName(code)])))).value = chosen;
    fill(tabs, choices("Document", KINDS, kind, choose));
    about.textContent = ABOUT[kind];

    const from = path();
    const sections = Map.groupBy(await get(from), (entry) => entry.section);
    const card = (entry) => {
      const address = `${from}/${encodeURIComponent(entry.entry_id)}`;
      if (!cards.has(address)) cards.set(address, entryCard(address));
      return cards.get(address).show(entry);
    };
    // A section stands where its first entry does, so moving that entry moves the section.
    const firsts = [...sections.values()].map(([first]) => first);
    const heading = (name, index) => {
      const above = firsts[index - 1]?.position;
      const position = (above + (firsts[index - 2]?.position ?? above - 2)) / 2;
      const moveUp = () => send("PATCH", `${from}/${encodeURIComponent(firsts[index].entry_id)}`, { position });
      return h("div.row", h("h2.grow", name), index > 0 && mayEdit() && button("Move up", moveUp, { className: "quiet" }));
    };
    arrange(list, [...sections].flatMap(([name, entries], index) => [heading(name, index), ...entries.map(card)]));
    const names = new Set([...sections.keys(), ...SECTIONS[kind]]);
    fill(starters, mayEdit() && [...names].map((name) => button(`+ ${name}`, () => add(name), { "data-key": name })));
    cards.get(`${from}/${justAdded}`)?.focus();
    if (cards.has(`${from}/${justAdded}`)) justAdded = null;
  });

  const element = h(
    "section.stack",
    h("div", h("h1", "Quarry: your master CV and letter"), about),
    h("div.row", tabs, language),
    list,
    starters,
    mayEdit() && form("form.row", () => add(section.value), section, h("button", "Add section")),
  );
  return { element, refresh: ({ beyondJobs }) => beyondJobs && load() };
}

function entryCard(address) {
  const save = (changes) => send("PATCH", address, changes);
  const controls = {
    title: liveValue(h("input.grow.title", { placeholder: "Heading (optional)", ariaLabel: "Heading" }), (title) => save({ title })),
    text: liveText({ rows: 3, ariaLabel: "Text" }, async (text) => (await save({ text })).text),
    pinned: liveValue(h("input", { type: "checkbox" }), (pinned) => save({ pinned })),
  };
  async function remove() {
    const blank = !controls.title.value && !controls.text.value;
    if (blank || (await confirmed("Delete this entry?", "CVs and letters that were tailored from it stay.", "Delete"))) {
      await send("DELETE", address);
    }
  }
  const element = h(
    "div.card.stack.tight",
    h("div.row.wrap", controls.title, h("label.check", controls.pinned, "Always first"), mayEdit() && button("Delete", remove, { className: "quiet danger" })),
    controls.text,
  );
  return {
    focus: () => controls.title.focus(),
    show(entry) {
      for (const [name, control] of Object.entries(controls)) control.show(entry[name]);
      return element;
    },
  };
}
