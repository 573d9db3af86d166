// The jobs as a table, with the custom columns. A heading sorts by its column.

import { link } from "./api.js";
import { button, h } from "./dom.js";
import { dayOf, payOf, placeOf, stars, STATUSES, titleOf } from "./format.js";

const PAGE = 200;
const PERIODS_A_YEAR = { hour: 2080, day: 260, week: 52, month: 12 };
const collator = new Intl.Collator(undefined, { numeric: true });

// Each is [heading, the value to sort by, what to show if not that value].
const COLUMNS = [
  ["Job", titleOf, (job) => h("a", { href: link("jobs", job.job_id), "data-key": job.job_id }, titleOf(job))],
  ["Employer", (job) => job.organization],
  ["Place", placeOf],
  ["Pay", (job) => (job.salary_max ?? job.salary_min) * (PERIODS_A_YEAR[job.salary_period] ?? 1) || null, payOf],
  ["Status", (job) => Object.keys(STATUSES).indexOf(job.status), (job) => STATUSES[job.status]],
  ["Rating", (job) => job.evaluation, (job) => stars(job.evaluation)],
  ["Applied", (job) => job.history.applied, (job) => dayOf(job.history.applied)],
  ["Follow up", (job) => job.follow_up, (job) => dayOf(job.follow_up)],
];

export function table(redraw) {
  let sortedBy;
  let direction = 1;
  let shown = PAGE;

  function heading([name]) {
    const sort = () => {
      direction = sortedBy === name ? -direction : 1;
      sortedBy = name;
      redraw();
    };
    const ariaSort = sortedBy === name ? (direction > 0 ? "ascending" : "descending") : null;
    return h("th", { ariaSort }, button(name, sort, { className: "quiet", "data-key": `sort ${name}` }));
  }

  function more() {
    shown += PAGE;
    redraw();
  }

  return (jobs) => {
    const custom = new Set(jobs.flatMap((job) => Object.keys(job.custom_columns)));
    const columns = [...COLUMNS, ...[...custom].sort().map((name) => [name, (job) => job.custom_columns[name]?.toString()])];
    const value = columns.find(([name]) => name === sortedBy)?.[1] ?? (() => null);
    const order = (one, other) => (typeof one === "number" ? one - other : collator.compare(one, other));
    const compare = (one, other) => (one == null) - (other == null) || direction * order(one, other);
    const rows = jobs.toSorted((one, other) => compare(value(one), value(other))).slice(0, shown);
    const row = (job) => h("tr", columns.map(([name, sortable, show = sortable]) => h("td", { "data-column": name }, show(job))));
    return [
      h("div.card.scroller", h("table", h("thead", h("tr", columns.map(heading))), h("tbody", rows.map(row)))),
      jobs.length > shown && button(`Show ${jobs.length - shown} more`, more, { className: "quiet" }),
    ];
  };
}
