// Sharing: the links, a fork, and the two ways in which anything leaves the workspace.

import { get, send } from "./api.js";
import { button, confirmed, copy, fill, h, toast } from "./dom.js";
import { languageName } from "./format.js";
import { liveValue } from "./inputs.js";
import { live, oneAtATime } from "./live.js";

const LINKS = {
  edit: ["Edit link", "Whoever has it can read and change everything, as you can. Bookmark it: it is your only key."],
  read: ["Read-only link", "Whoever has it can read everything, your notes and CV too, and change nothing."],
};

export async function fork() {
  if (!(await confirmed("Open an independent copy?", "Bookmark this page first if you want to come back.", "Open a copy"))) return;
  location.hash = (await send("POST", "forks")).key;
}

export function shareView() {
  const fields = Object.fromEntries(Object.entries(LINKS).map(([access, [ariaLabel]]) => [access, h("input.grow", { readOnly: true, ariaLabel })]));
  const counted = liveValue(h("input", { type: "checkbox" }), (on) => send("PATCH", "workspace", { share_statistics: on }));
  const candidate = h("div.card.stack");

  const load = oneAtATime(async () => {
    const [links, state] = await Promise.all([get("links"), get("candidate")]);
    for (const access in fields) fields[access].value = links[access].url;
    counted.show(live.workspace.share_statistics);
    fill(candidate, consent(state));
  });

  const element = h(
    "section.stack",
    h("div", h("h1", "Share"), h("p.muted", "There are no accounts. Share a link with people you trust.")),
    Object.entries(fields).map(([access, field]) => linkCard(access, field)),
    h("div.card.row.wrap", h("div.grow", h("h2", "Fork"), h("p.muted", "An independent copy, with links of its own.")), button("Make a copy", fork)),
    candidate,
    h(
      "div.card.stack",
      h("h2", "Statistics"),
      h("p.muted", "How often an employer replies, and where people look for work. Only rounded totals leave, and only for groups of workspaces."),
      h("label.check", counted, "Count this workspace"),
    ),
  );
  return { element, refresh: ({ beyondJobs }) => beyondJobs && load() };
}

function linkCard(access, field) {
  const [title, about] = LINKS[access];
  async function replace() {
    const also = access === "edit" ? " So do the read-only link and other desktop apps." : "";
    if (!(await confirmed("Replace this link?", `The old one stops working at once, for everyone.${also}`, "Replace it"))) return;
    const wasOurs = location.hash.startsWith(new URL(field.value).hash);
    const { key } = await send("POST", `links/${access}`);
    if (wasOurs) location.hash = `${key}/share`;
    else toast("Replaced.");
  }
  const actions = [
    button("Copy", () => copy(field), { className: "primary", ariaLabel: `Copy the ${title}` }),
    button("Replace", replace, { ariaLabel: `Replace the ${title}` }),
  ];
  return h("div.card.stack", h("div", h("h2", title), h("p.muted", about)), h("div.row.wrap", field, actions));
}

function consent({ preview, exported, waiting }) {
  const listed = (label, values) => h("p", h("b", `${label}: `), values.join(", ") || "none");
  const profile = (heading, { skills, languages, countries }) =>
    h("div.notice.stack.tight", h("p.muted", heading), listed("Skills", skills), listed("Languages", languages.map(languageName)), listed("Countries", countries));
  const outdated = JSON.stringify(preview) !== JSON.stringify(exported);
  return [
    h("h2", "Candidate profile"),
    h("p.muted", "If you agree, this goes to the shared side under a random handle. Skills come from your CV's Skills section."),
    exported && profile("Shared now", exported),
    outdated && profile("What would be shared", preview),
    waiting && h("p.muted", "Waiting to tell the shared side…"),
    h(
      "div.row",
      outdated && button("Share this profile", () => send("PUT", "candidate", preview), { "data-key": "consent" }),
      exported && button("Withdraw", () => send("DELETE", "candidate"), { className: "danger", "data-key": "consent" }),
    ),
  ];
}
