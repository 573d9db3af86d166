// The page's frame: navigation, banners, and which view the address names.

import { key, link } from "./api.js";
import { detailView } from "./detail.js";
import { devicesView } from "./devices.js";
import { button, empty, fill, h, icon } from "./dom.js";
import { rescueTyping, saveState } from "./inputs.js";
import { jobsView } from "./jobs.js";
import { follow, live, mayEdit } from "./live.js";
import { notesView } from "./notes.js";
import { quarryView } from "./quarry.js";
import { radarView } from "./radar.js";
import { fork, shareView } from "./share.js";

// A view is {element, refresh(change)}. It is made on its first visit, and keeps its state afterwards.
const VIEWS = {
  jobs: { label: "Jobs", make: jobsView },
  radar: { label: "Radar", make: radarView },
  quarry: { label: "Quarry", make: quarryView },
  notes: { label: "Notes", make: notesView },
  share: { label: "Share", make: shareView, editorsOnly: true },
  devices: { label: "Devices", make: devicesView, editorsOnly: true },
};

const nav = h("nav", { ariaLabel: "Workspace" });
const name = h("span");
const banners = h("div.banners", { role: "status" });
const main = h("main");
const made = {};
let current;
let detail;

const offered = () => Object.keys(VIEWS).filter((view) => mayEdit() || !VIEWS[view].editorsOnly);

function route() {
  const [linkKey, ...place] = location.hash.slice(1).split("/");
  const [asked, jobId] = place.map(decodeURIComponent);
  if (linkKey !== key) return location.reload();
  document.activeElement.closest("input, textarea")?.blur(); // saves what was typed
  if (!live.workspace) return;
  const view = offered().includes(asked) ? asked : "jobs";
  if (view !== current) {
    current = view;
    fill(main, (made[view] ??= VIEWS[view].make()).element);
    made[view].refresh({ jobs: [], beyondJobs: true, entered: true });
    scrollTo(0, 0);
    const tab = (each) =>
      h("a", { href: link(each), ariaCurrent: each === view ? "page" : null, "data-key": each }, icon(each), VIEWS[each].label);
    fill(nav, offered().map(tab));
  }
  detail?.dismiss();
  detail = jobId ? detailView(jobId, view) : null;
}

function changed(change) {
  name.textContent = document.title = live.workspace.name;
  fill(
    banners,
    !live.connected && h("p.notice.warn", "Connection lost. Keep this page open: what you type is saved once it is back."),
    live.workspace.problem &&
      h("p.notice.warn", "The shared ads can't be reached. Your edits are saved, and the ads will catch up."),
    !mayEdit() && h("p.notice", h("span", "You have a read-only link."), button("Make my own copy", fork)),
  );
  if (!current) {
    fill(document.body, h("header.top", h("p.brand", h("img", { src: "page/icon.svg", alt: "" }), name), saveState(), nav), banners, main);
    return route();
  }
  made[current].refresh(change);
  detail?.refresh(change);
}

function refused() {
  live.workspace = null;
  const why = "It is incomplete, or was replaced. Ask someone in the workspace for the current link.";
  fill(document.body, h("main", empty("This link doesn't open a workspace", h("p", why))));
  rescueTyping();
}

addEventListener("hashchange", route);
if (/^[\w.-]+$/.test(key)) follow(changed, refused);
else refused();
