// The Jobs view: adding, filtering and hints, above the board or the table.

import { link } from "../data/address.js";
import { get, useLoaded } from "../data/api.js";
import { mayEdit } from "../data/connection.js";
import { setLayout, settings } from "../data/document.js";
import { inPlay, jobs, jobsById, STATUSES } from "../data/jobs.js";
import { daysUntil } from "../data/today.js";
import { Choices, Empty, options } from "../ui/basics.js";
import { hostOf } from "../ui/format.js";
import { html, signal, useLayoutEffect } from "../vendor/libraries.js";
import { AddForm } from "./adding.js";
import { Board } from "./board.js";
import { matching } from "./filter.js";
import { Importer, ImportOutcome } from "./importer.js";
import { RemovedJobs } from "./removed.js";
import { Table } from "./table.js";

const SHORTCUTS = { "/": ".tools input", n: ".add input" };
// These outlast a visit to another view. A reader's choice of layout can't be saved, so it is kept here too.
const [filter, onlyStatus, onlyDue, chosenLayout] = [signal(""), signal(""), signal(false), signal(null)];

export function JobsView() {
  const all = jobs.value;
  const due = all.filter((job) => inPlay(job) && job.follow_up && daysUntil(job.follow_up) <= 0);
  const showingDue = onlyDue.value && due.length > 0;
  const shown = matching(showingDue ? due : all, filter.value).filter((job) => !onlyStatus.value || job.status === onlyStatus.value);
  const layout = chosenLayout.value ?? settings.value.view;
  function choose(view) {
    chosenLayout.value = view;
    if (mayEdit.value) setLayout("view", view);
  }
  useLayoutEffect(() => {
    addEventListener("keydown", followShortcut);
    return () => removeEventListener("keydown", followShortcut);
  }, []);
  return html`<section class="stack wide">
    <div class="row heading">
      <div class="grow"><h1>Jobs</h1><p class="muted">${all.length > 0 && summary(all)}</p></div>
      ${mayEdit.value && html`<${AddForm} />`}
    </div>
    <${ImportOutcome} />
    ${all.length > 0
      ? html`<div class="row tools">
            <input type="search" placeholder="Filter" aria-label="Filter the jobs" value=${filter.value} onInput=${({ target }) => (filter.value = target.value)} />
            <select aria-label="Show only" value=${onlyStatus.value} onChange=${({ target }) => (onlyStatus.value = target.value)}>
              ${options({ "": "Any status", ...STATUSES })}
            </select>
            ${due.length > 0 && html`<button class="due" aria-pressed=${showingDue} onClick=${() => (onlyDue.value = !showingDue)}>${due.length} to follow up</button>`}
            <${Choices} label="Layout" labels=${{ board: "Board", table: "Table" }} current=${layout} onChoose=${choose} />
          </div>
          <${Hints} />
          ${shown.length === 0 && html`<p class="notice">No job matches the filter.</p>`}
          <${layout === "board" ? Board : Table} jobs=${shown} filtered=${shown.length < all.length} />`
      : html`<${Welcome} />`}
    <${RemovedJobs} />
  </section>`;
}

function followShortcut(event) {
  const busy = event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, select") || document.querySelector("dialog[open]");
  const input = !busy && SHORTCUTS[event.key] && document.querySelector(SHORTCUTS[event.key]);
  if (!input) return;
  event.preventDefault();
  input.focus();
}

function summary(all) {
  const sent = all.filter((job) => job.history.applied && daysUntil(job.history.applied) > -7).length;
  return `${all.filter(inPlay).length} in play${sent ? ` · ${sent} applied in the last week` : ""}`;
}

/** Tracked ads that seem to be one role. Only the server knows the ads' roles. */
function Hints() {
  const standing = jobs.value.map((job) => job.status !== "archived" && job.version).join();
  const { value: hints = [] } = useLoaded(() => get("hints"), [standing]);
  const dismissed = settings.value.dismissed_hints;
  const keyOf = (hint) => hint.job_ids.toSorted().join().slice(0, 200);
  const isOpen = (job) => job && !job.removed && job.status !== "archived";
  const current = hints.filter((hint) => !dismissed.includes(keyOf(hint)) && hint.job_ids.every((id) => isOpen(jobsById.value.get(id))));
  return current.slice(0, 3).map(
    (hint) => html`<p class="notice hint">
      <span><b>${[hint.title, hint.organization].filter(Boolean).join(" at ")}</b> seems to be one role in ${hint.job_ids.length} ads.</span>
      ${hint.job_ids.map((id) => html`<a href=${link("jobs", id)}>${hostOf(jobsById.value.get(id))}</a>`)}
      ${mayEdit.value && html`<button class="quiet" onClick=${() => setLayout("dismissed_hints", [...dismissed.slice(-999), keyOf(hint)])}>Keep them all</button>`}
    </p>`,
  );
}

function Welcome() {
  return html`<${Empty} title="Nothing tracked yet">
    <p>Paste a link to any job ad above. We fill in the details, and tell you when it closes.</p>
    <a class="button" href=${link("radar")}>Search the shared ads</a>
    ${mayEdit.value && html`<div class="card stack"><p>Keeping a spreadsheet already? Bring it along.</p><${Importer} /></div>`}
  <//>`;
}
