// The jobs that were removed. They keep their notes until someone deletes them for good.

import { jobPath, send } from "../data/api.js";
import { mayEdit, whenSaved } from "../data/connection.js";
import { removedJobs, restore } from "../data/jobs.js";
import { confirmed } from "../ui/dialogs.js";
import { titleOf, when } from "../ui/format.js";
import { html } from "../vendor/libraries.js";

export function RemovedJobs() {
  const removed = removedJobs.value.toSorted((one, other) => other.removed.localeCompare(one.removed));
  return removed.length > 0 && html`<details class="removed">
    <summary>Removed jobs (${removed.length})</summary>
    <div class="stack tight">${removed.map((job) => html`<${RemovedJob} key=${job.id} job=${job} />`)}</div>
  </details>`;
}

function RemovedJob({ job }) {
  async function deleteForGood() {
    if (!(await confirmed("Delete this job for good?", "Its notes, CV and letter go with it.", "Delete"))) return;
    await whenSaved();
    await send("DELETE", jobPath(job.id));
  }
  return html`<div class="card row wrap">
    <div class="grow"><h3>${titleOf(job)}</h3><p class="muted">${[job.organization, `Removed ${when(job.removed)}`].filter(Boolean).join(" · ")}</p></div>
    ${mayEdit.value && html`
      <button onClick=${() => restore(job.id)}>Restore</button>
      <button class="quiet danger" onClick=${deleteForGood}>Delete for good</button>
    `}
  </div>`;
}
