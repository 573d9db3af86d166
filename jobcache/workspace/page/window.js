// The desktop window: the workspace in a frame, and below it what this computer is doing.

import { get, send } from "./api.js";
import { button, empty, fill, form, h, labelled, options, toast } from "./dom.js";
import { oneAtATime } from "./live.js";

const NUMBERS = { requests_per_day: "Requests a day", megabytes_per_day: "Megabytes a day", cpu_percent: "Percent of one core" };
const LISTS = { allow: "Read only these sites (none means all)", deny: "Never read these sites" };
const FLAGS = { on_battery: "Also work on battery", on_metered: "Also work on a metered network" };
const STATES = { working: "Contributing", idle: "Ready to contribute", waiting: "Waiting", paused: "Paused", stopped: "Stopped" };

const each = (labels, make) => Object.fromEntries(Object.keys(labels).map((name) => [name, make()]));
const numbers = each(NUMBERS, () => h("input", { type: "number", min: 0, required: true }));
const lists = each(LISTS, () => h("textarea", { rows: 2, placeholder: "example.com" }));
const flags = each(FLAGS, () => h("input", { type: "checkbox" }));

const frame = h("iframe", { title: "Workspace", allow: "clipboard-write" });
frame.sandbox = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-popups-to-escape-sandbox allow-downloads";
const [state, activity] = [h("p.grow.state", { role: "status" }), h("div.stack")];
const switcher = h("select", { ariaLabel: "Workspace", hidden: true, onchange: () => change("PUT", "current", switcher.value) });
const pause = button("Pause", () => change("PUT", "paused", !latest.paused));
const toggle = button("Activity and limits", togglePanel, { ariaExpanded: "false" });
const panel = h(
  "aside.stack",
  { hidden: true, ariaLabel: "This computer" },
  activity,
  form(
    "form.stack",
    saveLimits,
    h("h2", "Limits"),
    Object.entries({ ...numbers, ...lists }).map(([name, control]) => labelled(NUMBERS[name] ?? LISTS[name], control)),
    Object.entries(flags).map(([name, control]) => h("label.check", control, FLAGS[name])),
    h("button.primary", "Save limits"),
  ),
);
const unreachable = empty("The workspace's server can't be reached", h("p", "It opens here as soon as it is back."));
const panes = h("div.panes", panel);
let latest;
let shown; // the link that the frame has loaded

/** A frame doesn't tell whether it loaded, so it is shown only once its server answers. */
const showWorkspace = oneAtATime(async () => {
  const { url } = latest;
  if (shown === url) return;
  const { reachable } = await get("server");
  frame.remove();
  if (!reachable) return panes.prepend(unreachable);
  unreachable.remove();
  frame.src = shown = url;
  panes.prepend(frame);
});

async function change(...request) {
  await send(...request);
  await refresh();
}

function togglePanel() {
  panel.hidden = !panel.hidden;
  toggle.ariaExpanded = String(!panel.hidden);
  showLimits();
}

function showLimits() {
  for (const name in numbers) numbers[name].value = latest.limits[name];
  for (const name in lists) lists[name].value = latest.limits[name].join("\n");
  for (const name in flags) flags[name].checked = latest.limits[name];
}

async function saveLimits() {
  const limits = {};
  for (const name in numbers) limits[name] = numbers[name].valueAsNumber;
  for (const name in lists) limits[name] = lists[name].value.split(/[\s,;]+/).filter(Boolean);
  for (const name in flags) limits[name] = flags[name].checked;
  await change("PATCH", "limits", limits);
  showLimits();
  toast("Saved.");
}

async function refresh() {
  const before = latest;
  latest = await get("panel");
  const { status, limits, workspaces } = latest;
  if (before?.url !== latest.url) {
    fill(switcher, options(workspaces)).value = latest.current;
    switcher.hidden = Object.keys(workspaces).length < 2;
  }
  showWorkspace();
  state.dataset.state = status.state;
  const detail = latest.problem ?? status.reason ?? (status.hosts.length ? `reading ${status.hosts.join(", ")}` : `${status.usage.tasks} tasks today`);
  fill(state, h("b", STATES[status.state] ?? "Not contributing"), h("span.muted", ` · ${detail}`));
  pause.textContent = latest.paused ? "Resume" : "Pause";
  const used = (value, max, unit) => labelled(`${value} of ${max} ${unit} today`, h("progress", { max: max || 1, value }));
  fill(
    activity,
    h("h2", "This computer"),
    h("p.muted", latest.policy, " Closing the window stops all work."),
    used(status.usage.requests, limits.requests_per_day, "requests"),
    used(Math.round(status.usage.bytes / 1e6), limits.megabytes_per_day, "MB"),
    status.notices.map((notice) => h("p.notice.warn", notice)),
    status.recent.slice(0, 5).map((line) => h("p.muted", line)),
  );
}

await refresh();
fill(document.body, panes, h("footer.row", state, switcher, pause, toggle));
setInterval(refresh, 1000);
