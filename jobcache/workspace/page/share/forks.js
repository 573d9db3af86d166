// Copies of the workspace: those that the server keeps, and one to take away.

import { get, request, send, useLoaded } from "../data/api.js";
import { serverChanges, whenSaved } from "../data/connection.js";
import { forgetLinksTo } from "../data/offline.js";
import { download } from "../ui/basics.js";
import { ask, confirmed } from "../ui/dialogs.js";
import { dayOf } from "../ui/format.js";
import { html } from "../vendor/libraries.js";

export async function downloadCopy() {
  await whenSaved();
  download("workspace.db", await (await request("GET", "copy")).blob());
  ask("Your copy is a file", html`<p>Open it on your own computer with <code>jobcache workspace serve workspace.db</code>.</p>`, "Close");
}

export function Forks() {
  const { value: forks = [] } = useLoaded(() => get("forks"), [serverChanges.value]);
  async function fork() {
    await whenSaved();
    await send("POST", "forks");
  }
  return html`<div class="card stack">
    <div class="row wrap">
      <div class="grow"><h2>Forks</h2><p class="muted">A fork is an independent copy on this server, with links of its own.</p></div>
      <button onClick=${fork}>Make a fork</button>
      <button onClick=${downloadCopy}>Download a copy</button>
    </div>
    ${forks.map((each) => html`<${Fork} key=${each.id} fork=${each} />`)}
  </div>`;
}

function Fork({ fork: { id, name, made_on: madeOn, key } }) {
  async function remove() {
    if (!(await confirmed("Remove this fork?", "It is deleted for everyone who uses it, and its desktop apps stop.", "Remove it"))) return;
    await send("DELETE", `forks/${id}`);
    forgetLinksTo(id);
  }
  return html`<div class="row wrap fork">
    <div class="grow">
      <h3>${name}</h3>
      <p class="muted">${[madeOn && `Made on ${dayOf(madeOn)}`, !key && "Only its own users have its link"].filter(Boolean).join(" · ")}</p>
    </div>
    ${key && html`<a class="button" href="#${key}" aria-label="Open ${name}">Open</a>`}
    <button class="quiet danger" aria-label="Remove ${name}" onClick=${remove}>Remove</button>
  </div>`;
}
