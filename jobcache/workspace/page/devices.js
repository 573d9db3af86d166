// The desktop download, and the workspace's devices.

import { get, request, send } from "./api.js";
import { button, confirmed, download, fill, h, toast } from "./dom.js";
import { oneAtATime } from "./live.js";

const STATES = { invited: "Not opened yet", active: "Active", revoked: "Revoked", expired: "Expired", unknown: "Unknown" };

export function devicesView() {
  const list = h("div.stack");
  const load = oneAtATime(async () => {
    const devices = await get("devices");
    fill(list, devices.length ? devices.map(deviceCard) : h("p.muted", "None yet."));
  });

  async function fetchApp({ target }) {
    target.disabled = true;
    try {
      download("jobcache-desktop.zip", await (await request("POST", "desktop/downloads")).blob());
      toast("Unzip it, and open the launcher for your system within an hour.");
    } finally {
      target.disabled = false;
    }
  }

  const element = h(
    "section.stack",
    h("div", h("h1", "Devices"), h("p.muted", "Two ways to use this workspace. Both are free.")),
    h(
      "div.pair.ways",
      h("div.card.stack", h("h2", "The web page"), h("p", h("b", "It contributes nothing."), " It never fetches or computes for anyone else.")),
      h(
        "div.card.stack",
        h("h2", "The desktop app"),
        h("p", h("b", "It contributes spare capacity."), " While its window is open, your computer reads public job ads to keep them fresh for everyone."),
        h("p.muted", "You can pause it and set limits. It never touches your browser, cookies or files. For Windows, macOS and Linux, with Python 3.14 or later."),
        button("Download desktop app", fetchApp, { className: "primary" }),
      ),
    ),
    h("h2", "This workspace's devices"),
    list,
  );
  return { element, refresh: ({ beyondJobs }) => beyondJobs && load() };
}

function deviceCard({ handle, name, state, last_seen: seen }) {
  async function revoke() {
    if (!(await confirmed("Revoke this device?", "It stops working, and loses this workspace.", "Revoke it"))) return;
    await send("DELETE", `devices/${encodeURIComponent(handle)}`);
  }
  return h(
    "div.card.row",
    h("div.grow", h("h3", name ?? "A download"), h("p.muted", STATES[state], seen && ` · last seen ${new Date(seen * 1000).toLocaleString()}`)),
    button("Revoke", revoke, { className: "danger", "data-key": handle }),
  );
}
