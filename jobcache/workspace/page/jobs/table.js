// The jobs as a table, with the custom columns. A heading sorts by its column.

import { link } from "../data/address.js";
import { STATUS_ORDER, STATUSES } from "../data/jobs.js";
import { dayOf, payOf, placeOf, Stars, titleOf } from "../ui/format.js";
import { html, signal, useState } from "../vendor/libraries.js";

const PAGE = 100;
const collator = new Intl.Collator(undefined, { numeric: true });
const sorting = signal({ by: null, direction: 1 });

// A column sorts by its `value`, and shows that too unless it has a `show`.
const COLUMNS = [
  { name: "Job", value: titleOf, show: (job) => html`<a href=${link("jobs", job.id)} data-job=${job.id}>${titleOf(job)}</a>` },
  { name: "Employer", value: (job) => job.organization },
  { name: "Place", value: (job) => placeOf(job) || null },
  { name: "Pay", value: (job) => job.comparable_pay, show: payOf, about: "Sorts by the highest pay for a year, in one currency" },
  { name: "Status", value: (job) => STATUS_ORDER.indexOf(job.status), show: (job) => STATUSES[job.status] },
  { name: "Rating", value: (job) => job.evaluation, show: (job) => html`<${Stars} rating=${job.evaluation} />` },
  { name: "Applied", value: (job) => job.history.applied, show: (job) => dayOf(job.history.applied) },
  { name: "Follow up", value: (job) => job.follow_up, show: (job) => dayOf(job.follow_up) },
];

export const customNames = (jobs) => [...new Set(jobs.flatMap((job) => Object.keys(job.custom_columns)))].sort();
export const customValue = (job, name) => (Object.hasOwn(job.custom_columns, name) ? String(job.custom_columns[name]) : null);

export function Table({ jobs }) {
  const [shown, setShown] = useState(PAGE);
  const { by, direction } = sorting.value;
  const columns = [...COLUMNS, ...customNames(jobs).map((name) => ({ name, id: `custom ${name}`, value: (job) => customValue(job, name) }))];
  const sortValue = columns.find(({ name, id = name }) => id === by)?.value;
  const order = (one, other) => (typeof one === "number" ? one - other : collator.compare(one, other));
  const compare = (one, other) => (one == null) - (other == null) || direction * order(one, other);
  const rows = sortValue ? jobs.toSorted((one, other) => compare(sortValue(one), sortValue(other))) : jobs;

  function heading({ name, id = name, about }) {
    const sort = () => (sorting.value = { by: id, direction: id === by ? -direction : 1 });
    const state = id === by ? (direction > 0 ? "ascending" : "descending") : null;
    return html`<th aria-sort=${state}><button class="quiet" title=${about} onClick=${sort}>${name}</button></th>`;
  }
  const row = (job) => html`<tr key=${job.id}>${columns.map(({ name, value, show = value }) => html`<td data-column=${name}>${show(job)}</td>`)}</tr>`;
  return html`
    <div class="card scroller">
      <table><thead><tr>${columns.map(heading)}</tr></thead><tbody>${rows.slice(0, shown).map(row)}</tbody></table>
    </div>
    ${jobs.length > shown && html`<button class="quiet" onClick=${() => setShown(shown + 2 * PAGE)}>Show ${jobs.length - shown} more</button>`}
  `;
}
