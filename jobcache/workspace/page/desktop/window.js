// The desktop window: the workspace in a frame, and below it what this computer is doing.

import { get, send, useLoaded } from "../data/api.js";
import { Empty, Form, Labelled, options } from "../ui/basics.js";
import { Overlays, toast } from "../ui/dialogs.js";
import { html, render, signal, useEffect, useState } from "../vendor/libraries.js";

const NUMBERS = { requests_per_day: "Requests a day", megabytes_per_day: "Megabytes a day", cpu_percent: "Percent of one core" };
const LISTS = { allow: "Read only these sites (none means all)", deny: "Never read these sites" };
const FLAGS = { on_battery: "Also work on battery", on_metered: "Also work on a metered network" };
const STATES = { working: "Contributing", idle: "Ready to contribute", waiting: "Waiting", paused: "Paused", stopped: "Stopped" };
const SANDBOX = "allow-scripts allow-same-origin allow-forms allow-modals allow-popups allow-popups-to-escape-sandbox allow-downloads";
const REFRESH_MS = 1000;

const panel = signal(await get("panel"));
const refresh = async () => (panel.value = await get("panel"));
setInterval(refresh, REFRESH_MS);

async function change(...request) {
  await send(...request);
  await refresh();
}

function Window() {
  const [isOpen, setIsOpen] = useState(false);
  const { url, status, problem, paused, workspaces, current } = panel.value;
  const activity = status.hosts.length ? `reading ${status.hosts.join(", ")}` : `${status.usage.tasks} tasks today`;
  return html`
    <div class="panes">
      <${Workspace} key=${url} url=${url} />
      ${isOpen && html`<aside class="stack" aria-label="This computer"><${Activity} /><${Limits} /></aside>`}
    </div>
    <footer class="row">
      <p class="grow state" role="status" data-state=${status.state}>
        <b>${STATES[status.state] ?? "Not contributing"}</b><span class="muted"> · ${problem ?? status.reason ?? activity}</span>
      </p>
      ${Object.keys(workspaces).length > 1 && html`
        <select aria-label="Workspace" value=${current} onChange=${({ target }) => change("PUT", "current", target.value)}>${options(workspaces)}</select>
      `}
      <button onClick=${() => change("PUT", "paused", !paused)}>${paused ? "Resume" : "Pause"}</button>
      <button aria-expanded=${isOpen} onClick=${() => setIsOpen(!isOpen)}>Activity and limits</button>
    </footer>
  `;
}

/** A frame doesn't tell whether it loaded, so it is shown only once its server answers. */
function Workspace({ url }) {
  const [tries, setTries] = useState(0);
  const { value: answer } = useLoaded(() => get("server"), [tries]);
  useEffect(() => void (answer?.reachable === false && setTimeout(setTries, REFRESH_MS, tries + 1)), [answer]);
  if (answer?.reachable) return html`<iframe title="Workspace" allow="clipboard-write" sandbox=${SANDBOX} src=${url} />`;
  return answer && html`<${Empty} title="The workspace's server can't be reached"><p>It opens here as soon as it is back.</p><//>`;
}

function Activity() {
  const { status, limits, policy } = panel.value;
  const used = (value, max, unit) => html`<${Labelled} label="${value} of ${max} ${unit} today"><progress max=${max || 1} value=${value} /><//>`;
  return html`
    <h2>This computer</h2>
    <p class="muted">${policy} Closing the window stops all work.</p>
    ${used(status.usage.requests, limits.requests_per_day, "requests")}
    ${used(Math.round(status.usage.bytes / 1e6), limits.megabytes_per_day, "MB")}
    ${status.notices.map((notice) => html`<p class="notice warn">${notice}</p>`)}
    ${status.recent.slice(0, 5).map((line) => html`<p class="muted">${line}</p>`)}
  `;
}

function Limits() {
  const [limits, setLimits] = useState(panel.peek().limits); // A refresh must not undo what is being typed.
  const each = (labels, make) => Object.entries(labels).map(([name, label]) => make(name, label));
  async function save(typed) {
    const values = [
      ...each(NUMBERS, (name) => [name, Number(typed[name])]),
      ...each(LISTS, (name) => [name, typed[name].split(/[\s,;]+/).filter(Boolean)]),
      ...each(FLAGS, (name) => [name, name in typed]),
    ];
    await change("PATCH", "limits", Object.fromEntries(values));
    setLimits(panel.peek().limits);
    toast("Saved.");
  }
  return html`<${Form} key=${limits} class="stack" onSubmit=${save}>
    <h2>Limits</h2>
    ${each(NUMBERS, (name, label) => html`<${Labelled} label=${label}><input name=${name} type="number" min="0" required defaultValue=${limits[name]} /><//>`)}
    ${each(LISTS, (name, label) => html`<${Labelled} label=${label}><textarea name=${name} placeholder="example.com" defaultValue=${limits[name].join("\n")} /><//>`)}
    ${each(FLAGS, (name, label) => html`<label class="check"><input name=${name} type="checkbox" defaultChecked=${limits[name]} />${label}</label>`)}
    <button class="primary">Save limits</button>
  <//>`;
}

render(html`<${Window} /><${Overlays} />`, document.body);
