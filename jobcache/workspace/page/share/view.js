// Sharing: the links, the forks, and the two ways in which anything leaves the workspace.

import { key } from "../data/address.js";
import { get, send, useLoaded } from "../data/api.js";
import { serverChanges, whenSaved } from "../data/connection.js";
import { setSetting, settings } from "../data/document.js";
import { forgetLink } from "../data/offline.js";
import { Heading } from "../ui/basics.js";
import { confirmed, copy, toast } from "../ui/dialogs.js";
import { Checkbox } from "../ui/fields.js";
import { languageName } from "../ui/format.js";
import { html } from "../vendor/libraries.js";
import { Forks } from "./forks.js";

const LINKS = {
  edit: { title: "Edit link", about: "Whoever has it can read and change everything, as you can. Bookmark it: it is your only key." },
  read: { title: "Read-only link", about: "Whoever has it can read everything, your notes and CV too, and change nothing." },
};

export function ShareView() {
  const { value: links, error } = useLoaded(() => get("links"), [serverChanges.value]);
  return html`<section class="stack">
    <${Heading} title="Share">There are no accounts. Share a link with people you trust.<//>
    ${error && html`<p class="notice warn">${error.message}</p>`}
    ${links && Object.keys(LINKS).map((access) => html`<${LinkCard} access=${access} link=${links[access]} />`)}
    <${Forks} />
    <${CandidateProfile} />
    <div class="card stack">
      <h2>Statistics</h2>
      <p class="muted">How often an employer replies, and where people look for work. Only rounded totals leave, and only for groups of workspaces.</p>
      <${Checkbox} checked=${settings.value.share_statistics} onSave=${(on) => setSetting("share_statistics", on)}>Count this workspace<//>
    </div>
  </section>`;
}

function LinkCard({ access, link }) {
  const { title, about } = LINKS[access];
  async function replace() {
    const also = access === "edit" ? " So do the read-only link and other desktop apps." : "";
    if (!(await confirmed("Replace this link?", `The old one stops working at once, for everyone.${also}`, "Replace it"))) return;
    await whenSaved();
    const replacement = await send("POST", `links/${access}`);
    if (link.key !== key) return toast("Replaced.");
    forgetLink();
    location.hash = `${replacement.key}/share`;
  }
  return html`<div class="card stack">
    <div><h2>${title}</h2><p class="muted">${about}</p></div>
    <div class="row wrap">
      <input class="grow" readonly aria-label=${title} value=${link.url} />
      <button class="primary" aria-label="Copy the ${title}" onClick=${() => copy(link.url)}>Copy</button>
      <button aria-label="Replace the ${title}" onClick=${replace}>Replace</button>
    </div>
  </div>`;
}

function CandidateProfile() {
  const { value: state } = useLoaded(() => get("candidate"), [serverChanges.value]);
  if (!state) return null;
  const { preview, exported, waiting } = state;
  const outdated = JSON.stringify(preview) !== JSON.stringify(exported);
  const listed = (label, values) => html`<p><b>${label}:</b> ${values.join(", ") || "none"}</p>`;
  const profile = (heading, { skills, languages, countries }) => html`<div class="notice stack tight">
    <p class="muted">${heading}</p>
    ${listed("Skills", skills)}${listed("Languages", languages.map(languageName))}${listed("Countries", countries)}
  </div>`;
  return html`<div class="card stack">
    <h2>Candidate profile</h2>
    <p class="muted">If you agree, this goes to the shared side under a random handle. Skills come from your CV's Skills section.</p>
    ${exported && profile("Shared now", exported)}
    ${outdated && profile("What would be shared", preview)}
    ${waiting && html`<p class="muted">Waiting to tell the shared side…</p>`}
    <div class="row">
      ${outdated && html`<button onClick=${() => send("PUT", "candidate", preview)}>Share this profile</button>`}
      ${exported && html`<button class="danger" onClick=${() => send("DELETE", "candidate")}>Withdraw</button>`}
    </div>
  </div>`;
}
