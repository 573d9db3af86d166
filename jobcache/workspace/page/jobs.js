// The Jobs view: adding, filtering and hints, above the board or the table.

import { get, link, send } from "./api.js";
import { board } from "./board.js";
import { button, choices, empty, fill, form, h, toast } from "./dom.js";
import { byline, daysUntil, inPlay, titleOf } from "./format.js";
import { importer } from "./importer.js";
import { live, mayEdit, oneAtATime } from "./live.js";
import { table } from "./table.js";

export function addForm() {
  const url = h("input", { inputMode: "url", required: true, placeholder: "Paste a link to a job ad", ariaLabel: "Link to a job ad" });
  async function add() {
    const typed = url.value.trim();
    const known = new Set(live.jobs.keys());
    const job = await send("POST", "jobs", { url: /^[\w-]+\.[\w.-]+\//.test(typed) ? `https://${typed}` : typed });
    url.value = "";
    toast(known.has(job.job_id) ? "You track this job already." : "Added to Saved.");
  }
  return form("form.row.add", add, url, h("button.primary", "Add job"));
}

export function jobsView() {
  const filter = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the jobs", oninput: draw });
  const [summary, switcher, hints, body] = [h("p.muted"), h("div"), h("div.stack"), h("div")];
  const adder = mayEdit() && addForm();
  const onlyDue = button("", toggleDue, { className: "due" });
  const tools = h("div.row.tools", filter, onlyDue, switcher);
  const layouts = { board: board(draw), table: table(draw) };
  let layout = live.workspace.view;
  let hinted = "";

  function choose(view) {
    layout = view;
    draw();
    if (mayEdit()) return send("PATCH", "workspace", { view });
  }

  function toggleDue() {
    onlyDue.ariaPressed = String(onlyDue.ariaPressed !== "true");
    draw();
  }

  function draw() {
    const all = [...live.jobs.values()].sort((one, other) => one.position - other.position);
    const wanted = filter.value.toLowerCase().split(/\s+/);
    const text = (job) => [titleOf(job), byline(job), job.remote, ...Object.values(job.custom_columns)].join(" ").toLowerCase();
    const due = all.filter((job) => inPlay(job) && job.follow_up && daysUntil(job.follow_up) <= 0);
    if (!due.length) onlyDue.ariaPressed = "false";
    let shown = onlyDue.ariaPressed === "true" ? due : all;
    if (filter.value) shown = shown.filter((job) => wanted.every((word) => text(job).includes(word)));
    Object.assign(onlyDue, { hidden: !due.length, textContent: `${due.length} to follow up` });
    tools.hidden = !all.length;
    summary.textContent = all.length ? summarize(all) : "";
    fill(switcher, choices("Layout", { board: "Board", table: "Table" }, layout, choose));
    fill(body, all.length ? layouts[layout](shown, shown !== all) : welcome());
  }

  const drawHints = oneAtATime(async () => {
    const found = (await get("hints")).filter((each) => !live.workspace.dismissed_hints.includes(hintKey(each)));
    if (hinted !== (hinted = JSON.stringify(found))) fill(hints, found.slice(0, 3).map(hint));
  });

  const element = h(
    "section.stack.wide",
    h("div.row.heading", h("div.grow", h("h1", "Jobs"), summary), adder),
    tools,
    hints,
    body,
  );
  addEventListener("keydown", (event) => {
    const target = { "/": filter, n: adder && adder[0] }[event.key];
    const busy = event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select, dialog");
    if (!target || busy || !element.isConnected) return;
    event.preventDefault();
    target.focus();
  });
  return {
    element,
    refresh({ jobs, entered }) {
      if (jobs.length || entered) draw();
      if (live.connected) drawHints();
    },
  };
}

function summarize(jobs) {
  const sent = jobs.filter((job) => job.history.applied && daysUntil(job.history.applied) > -7).length;
  return `${jobs.filter(inPlay).length} in play${sent ? ` · ${sent} applied in the last week` : ""}`;
}

const hintKey = (found) => found.job_ids.toSorted().join().slice(0, 200);

function hint(found) {
  const { job_ids: ids, title, organization } = found;
  const to = (id) => live.jobs.has(id) && h("a", { href: link("jobs", id) }, new URL(live.jobs.get(id).url).host);
  const dismiss = () =>
    send("PATCH", "workspace", { dismissed_hints: [...live.workspace.dismissed_hints.slice(-999), hintKey(found)] });
  const what = [title, organization].filter(Boolean).join(" at ");
  return h(
    "p.notice.hint",
    h("span", h("b", what), ` seems to be one role in ${ids.length} ads.`),
    ids.map(to),
    mayEdit() && button("Keep them all", dismiss, { className: "quiet" }),
  );
}

function welcome() {
  return empty(
    "Nothing tracked yet",
    h("p", "Paste a link to any job ad above. We fill in the details, and tell you when it closes."),
    h("a.button", { href: link("radar") }, "Search the shared ads"),
    mayEdit() && h("div.card.stack", h("p", "Keeping a spreadsheet already? Bring it along."), importer()),
  );
}
