// The page's frame: navigation, banners, and the view that the address names.
//
// The page holds the workspace's Y.Doc. Views read it through the signals in data/, and edit it directly,
// so they work the same while the server is down. REST is only for what needs the server, such as search.

import { key, link, route } from "./data/address.js";
import { connect, isDown, isRefused, mayEdit, sharedSideProblem, stage } from "./data/connection.js";
import { settings } from "./data/document.js";
import { keepPageFiles, knownLinks, rememberLink } from "./data/offline.js";
import { DevicesView } from "./devices/view.js";
import { JobDialog } from "./job/dialog.js";
import { JobsView } from "./jobs/view.js";
import { NotesView } from "./notes/view.js";
import { QuarryView } from "./quarry/view.js";
import { RadarView } from "./radar/view.js";
import { downloadCopy } from "./share/forks.js";
import { KnownWorkspaces, Switcher } from "./share/switcher.js";
import { ShareView } from "./share/view.js";
import { Empty, Icon } from "./ui/basics.js";
import { Overlays } from "./ui/dialogs.js";
import { LeftChanges, StuckChanges } from "./ui/rescue.js";
import { SaveState } from "./ui/saving.js";
import { effect, html, render, useEffect } from "./vendor/libraries.js";

const VIEWS = {
  jobs: { label: "Jobs", View: JobsView },
  radar: { label: "Radar", View: RadarView },
  quarry: { label: "Quarry", View: QuarryView },
  notes: { label: "Notes", View: NotesView },
  share: { label: "Share", View: ShareView, editorsOnly: true },
  devices: { label: "Devices", View: DevicesView, editorsOnly: true },
};

function Page() {
  if (stage.value === "open") return html`<${Workspace} />`;
  if (stage.value === "loading") {
    return isDown.value && html`<main><${Empty} title="The server can't be reached"><p>The workspace opens as soon as it is back.</p><//></main>`;
  }
  if (!key && knownLinks.value.length) return html`<main><${Empty} title="Your workspaces"><${KnownWorkspaces} /><//></main>`;
  return html`<main>
    <${Empty} title="This link doesn't open a workspace">
      <p>It is incomplete, or was replaced. Ask someone in the workspace for the current link.</p>
      <${LeftChanges} />
    <//>
  </main>`;
}

function Workspace() {
  const offered = Object.keys(VIEWS).filter((name) => mayEdit.value || !VIEWS[name].editorsOnly);
  const current = offered.includes(route.value.view) ? route.value.view : "jobs";
  const { jobId } = route.value;
  useEffect(() => void scrollTo(0, 0), [current]);
  useEffect(() => void keepPageFiles(), []);
  const tab = (name) =>
    html`<a href=${link(name)} aria-current=${name === current ? "page" : null}><${Icon} name=${name} />${VIEWS[name].label}</a>`;
  return html`
    <header class="top">
      <${Switcher} />
      <${SaveState} />
      <nav aria-label="Workspace">${offered.map(tab)}</nav>
    </header>
    <${Banners} />
    <main><${VIEWS[current].View} /></main>
    ${jobId && html`<${JobDialog} key=${jobId} id=${jobId} view=${current} />`}
  `;
}

function Banners() {
  return html`<div class="banners" role="status">
    <${StuckChanges} />
    ${isDown.value && !isRefused.value && html`<p class="notice warn">The server can't be reached. You can go on: your changes are sent once it is back.</p>`}
    ${sharedSideProblem.value && html`<p class="notice warn">The shared ads can't be reached. Your edits are saved, and the ads will catch up.</p>`}
    ${!mayEdit.value && html`<p class="notice"><span>You have a read-only link.</span><button onClick=${downloadCopy}>Download a copy</button></p>`}
  </div>`;
}

effect(() => {
  if (stage.value !== "open") return;
  document.title = settings.value.name;
  rememberLink(settings.value.name, mayEdit.value);
});
document.body.replaceChildren();
render(html`<${Page} /><${Overlays} />`, document.body);
connect();
