// One job, in a dialog: the ad in tabs on one side, and our own progress on the other.

import { link } from "../data/address.js";
import { get, jobPath, useLoaded } from "../data/api.js";
import { isDown, mayEdit, whenSaved } from "../data/connection.js";
import { jobsById, move, restore, STATUSES } from "../data/jobs.js";
import { store } from "../data/offline.js";
import { track } from "../jobs/adding.js";
import { FoundAds } from "../radar/found.js";
import { Choices, Icon, OutLink } from "../ui/basics.js";
import { Modal } from "../ui/dialogs.js";
import { Menu } from "../ui/fields.js";
import { Avatar, byline, Chips, hostOf, titleOf, when } from "../ui/format.js";
import { Prose } from "../ui/prose.js";
import { SaveState } from "../ui/saving.js";
import { html, useLayoutEffect, useState } from "../vendor/libraries.js";
import { Documents } from "./documents.js";
import { Facts } from "./facts.js";
import { Progress } from "./progress.js";

// Where there is room, "progress" is no tab, and is always shown.
const TABS = { ad: "Ad", progress: "Notes", facts: "Details", documents: "CV & letter", similar: "Similar" };
const PANELS = { ad: Ad, progress: Ad, facts: Facts, documents: Documents, similar: Similar };

export function JobDialog({ id, view }) {
  const job = jobsById.value.get(id);
  const close = () => (location.hash = link(view));
  useLayoutEffect(() => () => setTimeout(() => document.activeElement === document.body && focusCard(id)), []);
  const onBackdrop = ({ target, currentTarget }) => target === currentTarget && close();
  return html`<${Modal} class=${job ? "detail" : "card question"} aria-labelledby="job-title" onClose=${close} onMouseDown=${onBackdrop}>
    ${job
      ? html`<${Job} job=${job} onClose=${close} />`
      : html`<div class="stack"><h2 id="job-title">This workspace has no such job</h2><div class="row"><button onClick=${close}>Close</button></div></div>`}
  <//>`;
}

const focusCard = (id) => document.querySelector(`[data-job="${CSS.escape(id)}"]`)?.focus();

function Job({ job, onClose }) {
  const [tab, setTab] = useState(job.url ? "ad" : "facts");
  const ad = { ...job.ad, description: useDescription(job) };
  return html`
    <header>
      <div class="row grow">
        <${Avatar} job=${job} />
        <div class="grow stack tight">
          <h1 id="job-title">${titleOf(job)}</h1>
          <p class="muted">${byline(job)}</p>
          <${Chips} job=${job} />
          ${job.url && html`<${OutLink} class="small" url=${job.url}>Open on ${hostOf(job)} ↗<//>`}
        </div>
      </div>
      <div class="row state">
        <${Menu} aria-label="Status" labels=${STATUSES} value=${job.status} onSave=${(status) => move(job.id, status)} />
        <${SaveState} />
      </div>
      <button class="quiet close" aria-label="Close" autofocus onClick=${onClose}><${Icon} name="close" /></button>
    </header>
    ${job.removed && html`<p class="notice warn">
      This job was removed ${when(job.removed)}. ${mayEdit.value && html`<button onClick=${() => restore(job.id)}>Restore</button>`}
    </p>`}
    <div class="sides" data-tab=${tab}>
      <div class="stack">
        <div class="tabs"><${Choices} label="Part" labels=${TABS} current=${tab} onChoose=${setTab} /></div>
        <div class="panel stack"><${PANELS[tab]} job=${job} ad=${ad} /></div>
      </div>
      <${Progress} job=${job} onRemoved=${onClose} />
    </div>
  `;
}

/** The ad's own text, which is too long to be sent for every job. Once read, it is kept for an outage. */
function useDescription({ id, url, origin, version }) {
  async function load() {
    if (!url) return null;
    try {
      await whenSaved();
      const { description, inherited } = await get(jobPath(id));
      const text = "description" in inherited ? inherited.description : description;
      store?.set(`description ${id}`, text);
      return text;
    } catch {
      return store?.get(`description ${id}`);
    }
  }
  return useLoaded(load, [origin, version, isDown.value]).value;
}

function Ad({ job, ad }) {
  const description = job.overridden.includes("description") ? job.description : ad.description;
  const again = mayEdit.value && html`<button onClick=${() => track(job.url)}>Try again</button>`;
  const waiting = isDown.value ? "The ad's text shows once the server is back." : "Reading the ad…";
  return html`
    ${job.problem && html`<p class="notice warn">${job.problem} You can fill in the job yourself, under Details. ${again}</p>`}
    ${job.origin === "withdrawn" && html`<p class="notice warn">This ad was withdrawn from the shared ads. This is what it last said. ${again}</p>`}
    ${job.posted_at && html`<p class="muted">Published ${when(job.posted_at)}</p>`}
    ${description
      ? html`<${Prose} text=${description} />`
      : html`<p class="muted">${job.origin === "pending" || description === undefined ? waiting : "No description."}</p>`}
  `;
}

function Similar({ job }) {
  return html`<${FoundAds} ...${useLoaded(() => get(`${jobPath(job.id)}/similar`), [])} none="No similar open ads yet." />`;
}
