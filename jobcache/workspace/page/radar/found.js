// A list of shared ads, each of which can be read and tracked.

import { link, route } from "../data/address.js";
import { mayEdit } from "../data/connection.js";
import { jobs } from "../data/jobs.js";
import { track } from "../jobs/adding.js";
import { OutLink } from "../ui/basics.js";
import { Avatar, byline, Chips, titleOf, when } from "../ui/format.js";
import { Prose } from "../ui/prose.js";
import { html, useState } from "../vendor/libraries.js";

/** Takes what `useLoaded` gives, and what to say if there are no ads. */
export function FoundAds({ value: ads, error, none }) {
  let content = html`<p class="muted">${ads ? none : "Looking…"}</p>`;
  if (ads?.length) content = ads.map((ad) => html`<${Found} key=${ad.url} ad=${ad} />`);
  else if (error) content = html`<p class="notice warn">${error.message}</p>`;
  return html`<div class="stack" aria-live="polite">${content}</div>`;
}

function Found({ ad }) {
  const [trackedAs, setTrackedAs] = useState(ad.job_id);
  const job = jobs.value.find(({ id, url }) => id === trackedAs || url === ad.url);
  const action = job
    ? html`<a class="button tracked" href=${link(route.value.view ?? "jobs", job.id)}>✓ Tracked</a>`
    : mayEdit.value && html`<button aria-label="Track ${titleOf(ad)}" onClick=${async () => setTrackedAs(await track(ad.url))}>Track</button>`;
  return html`<article class="card row found">
    <${Avatar} job=${ad} />
    <div class="grow stack tight">
      <h3><${OutLink} url=${ad.url}>${titleOf(ad)}<//></h3>
      <p class="muted">${[byline(ad), ad.posted_at && when(ad.posted_at)].filter(Boolean).join(" · ")}</p>
      <${Chips} job=${ad} />
      ${ad.description && html`<details><summary>Read the ad</summary><${Prose} text=${ad.description} /></details>`}
    </div>
    ${action}
  </article>`;
}
