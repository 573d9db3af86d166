// One job, in a dialog: the ad in tabs on one side, and our own progress on the other.

import { get, jobPath, link, send, setJob } from "./api.js";
import { documentsPanel } from "./documents.js";
import { button, choices, fill, h, icon, options, outLink, toast } from "./dom.js";
import { factsPanel } from "./facts.js";
import { avatar, byline, chips, prose, STATUSES, titleOf, when } from "./format.js";
import { adList } from "./found.js";
import { liveValue, saveState } from "./inputs.js";
import { live, mayEdit, oneAtATime } from "./live.js";
import { progressPanel } from "./progress.js";

// Where there is room, "progress" is no tab, and is always shown.
const TABS = { ad: "Ad", progress: "Notes", facts: "Details", documents: "CV & letter", similar: "Similar" };

/** A panel is {element, show(job)}. */
export function detailView(id, view) {
  const save = (changes) => setJob(id, changes);
  const panels = { ad: adPanel(), facts: factsPanel(save), documents: documentsPanel(id, save), similar: similarPanel(id, view) };
  const progress = progressPanel(id, save);
  const [heading, tabs, body] = [h("div.row.grow"), h("div.tabs"), h("div.panel")];
  const status = liveValue(h("select", { ariaLabel: "Status" }, options(STATUSES)), (status) => save({ status }));
  const close = button(icon("close"), () => dialog.close(), { ariaLabel: "Close", className: "quiet close", autofocus: true });
  const dialog = h(
    "dialog.detail",
    { "aria-labelledby": "job-title", onclose: () => (location.hash = link(view)) },
    h("header", heading, h("div.row.state", status, saveState()), close),
    h("div.sides", h("div.stack", tabs, body), progress.element),
  );
  dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close()); // the backdrop
  let tab = "ad";
  let job;

  function choose(name) {
    dialog.dataset.tab = name;
    fill(tabs, choices("Part", TABS, name, choose));
    tab = name in panels ? name : "ad";
    fill(body, panels[tab].element);
    if (job) panels[tab].show(job);
  }

  const load = oneAtATime(async () => {
    if (!live.jobs.has(id)) {
      dialog.close();
      return toast("That job was removed.");
    }
    job = await get(jobPath(id));
    const original = Object.assign(outLink(job.url, `Open on ${new URL(job.url).host} ↗`), { className: "small" });
    original.dataset.key = "original";
    fill(heading, avatar(job), h("div.grow.stack.tight", h("h1", { id: "job-title" }, titleOf(job)), h("p.muted", byline(job)), chips(job), original));
    status.show(job.status);
    progress.show(job);
    panels[tab].show(job);
  });

  choose(tab);
  document.body.appendChild(dialog).showModal();
  load();
  return {
    refresh: (change) => (change.beyondJobs || change.jobs.includes(id)) && load(),
    dismiss() {
      dialog.remove();
      document.querySelector(`[data-key="${CSS.escape(id)}"]`)?.focus();
    },
  };
}

function adPanel() {
  const element = h("div.stack");
  const again = (job) => button("Try again", () => send("POST", "jobs", { url: job.url }), { "data-key": "again" });
  const show = (job) =>
    fill(
      element,
      job.problem && h("p.notice.warn", `${job.problem} You can fill in the job yourself, under Details.`, mayEdit() && again(job)),
      job.posted_at && h("p.muted", `Published ${when(job.posted_at)}`),
      job.description ? prose(job.description) : h("p.muted", job.ad_origin === "pending" ? "Reading the ad…" : "No description."),
    );
  return { element, show };
}

function similarPanel(id, view) {
  const list = adList(view, "No similar open ads yet.");
  let asked;
  return { element: list.element, show: () => (asked ??= list.load(get(`${jobPath(id)}/similar`))) };
}
