// RADAR: search the shared ads, see recommendations, add by link, or import a list.

import { get, send } from "./api.js";
import { form, h, labelled, options } from "./dom.js";
import { REMOTE } from "./format.js";
import { adList } from "./found.js";
import { addForm } from "./jobs.js";
import { mayEdit } from "./live.js";

export function radarView() {
  const text = h("input.grow", { type: "search", placeholder: "Role, skill, employer or town", ariaLabel: "Search the shared ads" });
  const remote = h("select", { ariaLabel: "Where you work", onchange: search }, options({ "": "Anywhere", ...REMOTE }));
  const heading = h("h2");
  const list = adList("radar", "Track or rate a few jobs, and ads like them will appear here.");

  function search() {
    const asked = text.value.trim() || remote.value;
    heading.textContent = asked ? "Results" : "Recommended for you";
    if (!asked) return list.load(get("radar/recommendations"));
    const query = { text: text.value, remote: remote.value || null, limit: 40 };
    return list.load(send("POST", "radar/search", query), "No open ad matches. Try fewer words.");
  }

  const element = h(
    "section.stack",
    h("div", h("h1", "Radar"), h("p.muted", "Open ads, kept fresh by everyone who runs the desktop app.")),
    form("form.row.search", search, text, remote, h("button.primary", "Search")),
    mayEdit() && h("details.card", h("summary", "Add your own: a link, or a whole list"), h("div.stack", addForm(), importer())),
    heading,
    list.element,
  );
  return { element, refresh: ({ entered }) => entered && search() };
}

function importer() {
  const outcome = h("p.muted", { role: "status" }, "Links, one a line, or a spreadsheet saved as CSV with a URL column.");
  async function onchange({ target }) {
    const [file] = target.files;
    const kind = file.name.match(/\.([a-z]{1,10})$/i)?.[1].toLowerCase() ?? "txt";
    outcome.textContent = await send("POST", `imports?kind=${kind}`, file).then(
      ({ added, known }) => `Added ${added.length}. ${known.length} tracked already.`,
      (error) => error.message,
    );
    target.value = "";
  }
  return [labelled("Import a list", h("input", { type: "file", accept: ".csv,.tsv,.txt,.jsonl,.parquet", onchange })), outcome];
}
