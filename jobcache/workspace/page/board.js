// The board: a column for each status. Cards move by dragging, by a column's number, or with Shift and an arrow key.

import { link, setJob } from "./api.js";
import { button, choices, h, toast } from "./dom.js";
import { avatar, chips, placeOf, REACHED, stars, STATUSES, titleOf, when } from "./format.js";
import { mayEdit } from "./live.js";

const PAGE = 30;
const ORDER = Object.keys(STATUSES);

export function board(redraw) {
  const shown = Object.fromEntries(ORDER.map((status) => [status, status === "archived" ? 0 : PAGE]));
  let picked; // a phone shows one column at a time: the chosen one, or else the first that has jobs
  let chosen;

  function pick(status) {
    chosen = status;
    shown[status] ||= PAGE;
    redraw();
  }

  function column(status, jobs) {
    const more = () => {
      shown[status] += PAGE;
      redraw();
    };
    const element = h(
      status === picked ? "section.column.picked" : "section.column",
      { "data-status": status, ariaLabel: STATUSES[status] },
      h("h2", STATUSES[status], h("span.count", jobs.length)),
      jobs.slice(0, shown[status]).map((job) => card(job, jobs)),
      jobs.length > shown[status] && button(`Show ${jobs.length - shown[status]} more`, more, { className: "quiet" }),
    );
    element.ondragover = (event) => {
      event.preventDefault();
      element.classList.add("target");
    };
    element.ondragleave = () => element.classList.remove("target");
    element.ondrop = (event) => {
      event.preventDefault();
      element.classList.remove("target");
      const id = event.dataTransfer.getData("application/x-job");
      const above = [...element.querySelectorAll(".job")].filter((each) => middle(each) < event.clientY);
      return id && setJob(id, { status, position: positionAt(jobs, above.length) });
    };
    return element;
  }

  return (jobs, filtered) => {
    const byStatus = Object.groupBy(jobs, (job) => job.status);
    const worthShowing = chosen && (byStatus[chosen] || !filtered);
    picked = worthShowing ? chosen : (ORDER.find((status) => byStatus[status]) ?? "saved");
    const [saved, applied, interview, offer, ...past] = ORDER.map((status) => column(status, byStatus[status] ?? []));
    const help = "Drag a card, or focus it and press 1 to 6, or Shift with an arrow key. N adds a job, and / filters.";
    const counts = ORDER.map((status) => [status, `${STATUSES[status]} ${byStatus[status]?.length ?? 0}`]);
    return [
      h("div.picker", choices("Column", Object.fromEntries(counts), picked, pick)),
      h("div.board.scroller", saved, applied, interview, offer, h("div.stack", past)),
      mayEdit() && h("p.muted.help", help),
    ];
  };
}

function card(job, column) {
  const since = job.history[job.status];
  return h(
    "a.card.job",
    {
      href: link("jobs", job.job_id),
      "data-key": job.job_id,
      draggable: mayEdit(),
      ondragstart: (event) => event.dataTransfer.setData("application/x-job", job.job_id),
      onkeydown: (event) => mayEdit() && !(event.ctrlKey || event.metaKey || event.altKey) && move(event, job, column),
    },
    h("div.row.employer", avatar(job), h("span", job.organization ?? new URL(job.url).host)),
    h("h3", titleOf(job)),
    placeOf(job) && h("p.muted", placeOf(job)),
    chips(job),
    h("div.row.foot", h("span.muted.grow", since && `${REACHED[job.status]} ${when(since)}`), stars(job.evaluation)),
  );
}

async function move(event, job, column) {
  const arrow = event.shiftKey && event.key;
  const numbered = /^\d$/.test(event.key) && ORDER[event.key - 1];
  const status = numbered || ORDER[ORDER.indexOf(job.status) + { ArrowLeft: -1, ArrowRight: 1 }[arrow]];
  const index = column.indexOf(job) + { ArrowUp: -1, ArrowDown: 2 }[arrow];
  if (!status && !(index >= 0 && index <= column.length)) return;
  event.preventDefault();
  if (status) job.status = status; // the next press may come before the redraw
  await setJob(job.job_id, status ? { status, position: positionAt([], 0) } : { position: positionAt(column, index) });
  if (status) toast(`Moved to ${STATUSES[status]}.`);
}

/** A position before the job at this index. A new job's is minus the time, so the newest come first. */
function positionAt(jobs, index) {
  if (index === 0) return Math.min(-Date.now() / 1000, (jobs[0]?.position ?? 0) - 1);
  const above = jobs[index - 1].position;
  return (above + (jobs[index]?.position ?? above + 2)) / 2;
}

function middle(element) {
  const { top, height } = element.getBoundingClientRect();
  return top + height / 2;
}
