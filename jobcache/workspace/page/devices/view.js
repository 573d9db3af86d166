// The desktop download, and the workspace's devices.

import { get, request, send, useLoaded, useTicks } from "../data/api.js";
import { serverChanges } from "../data/connection.js";
import { download, Heading } from "../ui/basics.js";
import { confirmed, toast } from "../ui/dialogs.js";
import { html, useState } from "../vendor/libraries.js";

const STATES = { invited: "Not opened yet", active: "Active", revoked: "Revoked", expired: "Expired", unknown: "Unknown" };
const REFRESH_MS = 3000; // A device enrolls with the broker, which tells the workspace nothing.

export function DevicesView() {
  const { value: devices, error } = useLoaded(() => get("devices"), [serverChanges.value, useTicks(REFRESH_MS)]);
  const [packing, setPacking] = useState(false);
  async function fetchApp() {
    setPacking(true);
    try {
      download("jobcache-desktop.zip", await (await request("POST", "desktop/downloads")).blob());
      toast("Unzip it, and open the launcher for your system within an hour.");
    } finally {
      setPacking(false);
    }
  }
  return html`<section class="stack">
    <${Heading} title="Devices">Two ways to use this workspace. Both are free.<//>
    <div class="pair ways">
      <div class="card stack"><h2>The web page</h2><p><b>It contributes nothing.</b> It never fetches or computes for anyone else.</p></div>
      <div class="card stack">
        <h2>The desktop app</h2>
        <p><b>It contributes spare capacity.</b> While its window is open, your computer reads public job ads to keep them fresh for everyone.</p>
        <p class="muted">You can pause it and set limits. It never touches your browser, cookies or files. For Windows, macOS and Linux, with Python 3.14 or later.</p>
        <button class="primary" disabled=${packing} onClick=${fetchApp}>Download desktop app</button>
      </div>
    </div>
    <h2>This workspace's devices</h2>
    ${error && html`<p class="notice warn">${error.message}</p>`}
    ${devices?.length === 0 && html`<p class="muted">None yet.</p>`}
    ${devices?.map((device) => html`<${Device} key=${device.handle} ...${device} />`)}
  </section>`;
}

function Device({ handle, name, state, last_seen: seen }) {
  async function revoke() {
    if (!(await confirmed("Revoke this device?", "It stops working, and loses this workspace.", "Revoke it"))) return;
    await send("DELETE", `devices/${encodeURIComponent(handle)}`);
  }
  return html`<div class="card row device">
    <div class="grow"><h3>${name ?? "A download"}</h3><p class="muted">${STATES[state]}${seen && ` · last seen ${new Date(seen * 1000).toLocaleString()}`}</p></div>
    <button class="danger" onClick=${revoke}>Revoke</button>
  </div>`;
}
