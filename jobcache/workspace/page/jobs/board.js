// The board: a column for each status. Cards move by dragging, by a column's number, or with Shift and an arrow key.

import { link } from "../data/address.js";
import { mayEdit } from "../data/connection.js";
import { move, STATUS_ORDER, STATUSES } from "../data/jobs.js";
import { Choices } from "../ui/basics.js";
import { toast } from "../ui/dialogs.js";
import { Avatar, Chips, hostOf, placeOf, REACHED, Stars, titleOf, when } from "../ui/format.js";
import { html, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const PAGE = 30;
const DRAGGED = "application/x-job";
let movedByKeyboard = null; // The id of a job whose card gets the focus back, once it is drawn in its new place.

export function Board({ jobs, filtered }) {
  const [chosen, choose] = useState(null);
  const byStatus = Object.groupBy(jobs, (job) => job.status);
  // A phone shows one column at a time: the chosen one, or else the first that has jobs.
  const picked = chosen && (byStatus[chosen] || !filtered) ? chosen : (STATUS_ORDER.find((status) => byStatus[status]) ?? "saved");
  const counts = STATUS_ORDER.map((status) => [status, `${STATUSES[status]} ${byStatus[status]?.length ?? 0}`]);
  const [saved, applied, interview, offer, ...past] = STATUS_ORDER.map((status) => {
    const folded = status === "archived" && !filtered && status !== picked;
    return html`<${Column} status=${status} jobs=${byStatus[status] ?? []} picked=${status === picked} folded=${folded} />`;
  });
  return html`
    <div class="picker"><${Choices} label="Column" labels=${Object.fromEntries(counts)} current=${picked} onChoose=${choose} /></div>
    <div class="board scroller">${saved}${applied}${interview}${offer}<div class="stack">${past}</div></div>
    ${mayEdit.value && html`<p class="muted help">Drag a card, or focus it and press 1 to 6, or Shift with an arrow key. N adds a job, and / filters.</p>`}
  `;
}

function Column({ status, jobs, picked, folded }) {
  const [morePages, setMorePages] = useState(0);
  const [isTarget, setIsTarget] = useState(false);
  const shown = PAGE * (morePages + (folded ? 0 : 1));
  function onDragOver(event) {
    if (!event.dataTransfer.types.includes(DRAGGED)) return;
    event.preventDefault();
    setIsTarget(true);
  }
  function onDrop(event) {
    event.preventDefault();
    setIsTarget(false);
    const above = [...event.currentTarget.querySelectorAll(".job")].filter((card) => middleOf(card) < event.clientY);
    move(event.dataTransfer.getData(DRAGGED), status, positionAt(jobs, above.length));
  }
  return html`<section class="column ${picked ? "picked" : ""} ${isTarget ? "target" : ""}" data-status=${status} aria-label=${STATUSES[status]}
    onDragEnter=${onDragOver} onDragOver=${onDragOver} onDragLeave=${() => setIsTarget(false)} onDrop=${onDrop}>
    <h2>${STATUSES[status]}<span class="count">${jobs.length}</span></h2>
    ${jobs.slice(0, shown).map((job) => html`<${Card} key=${job.id} job=${job} column=${jobs} />`)}
    ${jobs.length > shown && html`<button class="quiet" onClick=${() => setMorePages(morePages + 1)}>Show ${jobs.length - shown} more</button>`}
  </section>`;
}

function Card({ job, column }) {
  const element = useRef(null);
  const since = job.history[job.status];
  useLayoutEffect(() => {
    if (movedByKeyboard !== job.id) return;
    movedByKeyboard = null;
    element.current.focus();
  });
  return html`<a ref=${element} class="card job" href=${link("jobs", job.id)} data-job=${job.id} draggable=${mayEdit.value}
    onDragStart=${(event) => mayEdit.value && event.dataTransfer.setData(DRAGGED, job.id)} onKeyDown=${(event) => moveByKey(event, job, column)}>
    <div class="row employer"><${Avatar} job=${job} /><span>${job.organization ?? hostOf(job)}</span></div>
    <h3>${titleOf(job)}</h3>
    ${placeOf(job) && html`<p class="muted">${placeOf(job)}</p>`}
    <${Chips} job=${job} />
    <div class="row foot"><span class="muted grow">${since && `${REACHED[job.status]} ${when(since)}`}</span><${Stars} rating=${job.evaluation} /></div>
  </a>`;
}

function moveByKey(event, job, column) {
  if (!mayEdit.value || event.ctrlKey || event.metaKey || event.altKey) return;
  const arrow = event.shiftKey && event.key;
  const numbered = /^\d$/.test(event.key) && STATUS_ORDER[event.key - 1];
  const status = numbered || STATUS_ORDER[STATUS_ORDER.indexOf(job.status) + { ArrowLeft: -1, ArrowRight: 1 }[arrow]];
  const index = column.indexOf(job) + { ArrowUp: -1, ArrowDown: 2 }[arrow];
  if (!status && !(index >= 0 && index <= column.length)) return;
  event.preventDefault();
  movedByKeyboard = job.id;
  move(job.id, status ?? job.status, status ? positionAt([], 0) : positionAt(column, index));
  if (status) toast(`Moved to ${STATUSES[status]}.`);
}

/** A position before the job at this index. A new job's is minus the time, so the newest come first. */
function positionAt(jobs, index) {
  if (index === 0) return Math.min(-Date.now() / 1000, (jobs[0]?.position ?? 0) - 1);
  const above = jobs[index - 1].position;
  return (above + (jobs[index]?.position ?? above + 2)) / 2;
}

function middleOf(element) {
  const { top, height } = element.getBoundingClientRect();
  return top + height / 2;
}
