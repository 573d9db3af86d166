// The workspace's name, which opens a list of the workspaces that this browser has been in.

import { key, pageFolder, workspaceId } from "../data/address.js";
import { eraseCopy, isSaved } from "../data/connection.js";
import { settings } from "../data/document.js";
import { forgetLinksTo, knownLinks } from "../data/offline.js";
import { Icon } from "../ui/basics.js";
import { confirmed } from "../ui/dialogs.js";
import { html } from "../vendor/libraries.js";

export function KnownWorkspaces() {
  const one = (known) => html`<a href="#${known.key}" aria-current=${known.key === key ? "page" : null}>
    <span class="clipped">${known.name}</span>${!known.mayEdit && html`<span class="chip">Read-only</span>`}
  </a>`;
  return html`<div class="stack tight workspaces">${knownLinks.value.map(one)}</div>`;
}

export function Switcher() {
  async function forget() {
    const loss = isSaved.value === false ? " Your changes that have not reached the server are lost." : "";
    if (!(await confirmed("Forget this workspace here?", `It stays on the server, and you will need its link to come back.${loss}`, "Forget it"))) return;
    forgetLinksTo(workspaceId);
    await eraseCopy();
    location.replace(location.pathname);
  }
  return html`
    <button class="quiet brand" popovertarget="workspaces" title="Your workspaces">
      <img src="${pageFolder}icon.svg" alt="" /><span class="clipped">${settings.value.name}</span><${Icon} name="open" />
    </button>
    <div id="workspaces" class="card" popover="auto">
      <p class="muted">Workspaces in this browser</p>
      <${KnownWorkspaces} />
      <button class="quiet danger" onClick=${forget}>Forget this one here</button>
    </div>
  `;
}
