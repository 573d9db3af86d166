// RADAR: search the shared ads, see recommendations, add by link, or import a list.

import { get, send } from "./api.js";
import { form, h, options } from "./dom.js";
import { REMOTE } from "./format.js";
import { adList } from "./found.js";
import { importer } from "./importer.js";
import { addForm } from "./jobs.js";
import { live, mayEdit } from "./live.js";

export function radarView() {
  const text = h("input.grow", { type: "search", placeholder: "Role, skill, employer or town", ariaLabel: "Search the shared ads" });
  const remote = h("select", { ariaLabel: "Where you work", onchange: search }, options({ "": "Anywhere", ...REMOTE }));
  const heading = h("h2");
  const list = adList("radar", "Track or rate a few jobs, and ads like them will appear here.");

  function search() {
    const asked = text.value.trim() || remote.value;
    const recommending = !asked && live.jobs.size > 0;
    heading.textContent = recommending ? "Recommended for you" : asked ? "Results" : "Open ads";
    if (recommending) return list.load(get("radar/recommendations"));
    const query = { text: text.value, remote: remote.value || null, limit: 40 };
    return list.load(send("POST", "radar/search", query), asked ? "No open ad matches. Try fewer words." : "No ads are shared yet.");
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
