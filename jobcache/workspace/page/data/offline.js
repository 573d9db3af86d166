// What this browser keeps: the page's files, the document, the ads, and the links that it has opened.
// A browser may refuse any of these, as in a private window. The page then works for as long as it is open.

import { IndexeddbPersistence, signal } from "../vendor/libraries.js";
import { key, pageFolder, server, workspaceId } from "./address.js";
import { doc } from "./document.js";

/** A small value from localStorage. */
export function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(name));
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    if (value == null) localStorage.removeItem(name);
    else localStorage.setItem(name, JSON.stringify(value));
  } catch {
    // There is no storage, so the value lasts only as long as the page.
  }
}

const keptLinks = () => recall("links") ?? []; // Another tab may have changed them.
/** Each is {key, name, mayEdit}. */
export const knownLinks = signal(keptLinks());
const otherLinks = () => keptLinks().filter((known) => known.key !== key);
const setLinks = (links) => remember("links", (knownLinks.value = links));
export const rememberLink = (name, mayEdit) => setLinks([{ key, name, mayEdit }, ...otherLinks()]);
export const forgetLink = () => setLinks(otherLinks());
export const forgetLinksTo = (id) => setLinks(keptLinks().filter((known) => !known.key.startsWith(`${id}.`)));
/** Whether this browser has any link to our workspace. */
export const isKnown = () => keptLinks().some((known) => known.key.startsWith(`${workspaceId}.`));

/** The y-indexeddb store. It is named for the workspace, so unsent edits outlive a replaced link. */
export let store = null;

/** Load the kept document into `doc`, and keep each change from now on. */
export async function openStore() {
  try {
    const opening = new IndexeddbPersistence(`jobcache ${workspaceId}`, doc);
    await opening.get("ads"); // Unlike whenSynced, this fails if the browser refuses.
    store = await opening.whenSynced;
    // Another tab or the browser may erase it. Writing to it then would throw in the middle of each edit.
    for (const event of ["versionchange", "close"]) store.db.addEventListener(event, () => releaseStore()?.destroy());
  } catch {
    store = null;
  }
}

let writing = 0;
/** Whether this browser has stored every edit so far. Fast typing runs ahead of its disk. */
export const isKept = () => store !== null && writing === 0;

doc.on("update", async (_update, _origin, _doc, { local }) => {
  if (!local || !store) return;
  writing += 1;
  await null; // y-indexeddb queues its write first, and a read waits for the writes before it.
  const read = store?.db.transaction("updates").objectStore("updates").getKey(0);
  if (read) read.onsuccess = () => (writing -= 1);
});

function releaseStore() {
  const released = store;
  store = null;
  return released;
}

/** Erase this browser's copy of the document and of the ads. */
export const eraseDocument = () => releaseStore()?.clearData();

/** Hand the files that this page has loaded to the service worker, which serves them during an outage. */
export async function keepPageFiles() {
  if (!navigator.serviceWorker) return; // Browsers offer none over plain HTTP, except on localhost.
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  const files = new Set(loaded.filter((url) => url.startsWith(pageFolder)));
  const address = new URL("service-worker.js", server).href;
  const policy = globalThis.trustedTypes?.createPolicy("service-worker", { createScriptURL: () => address });
  try {
    const cache = await caches.open("page");
    const kept = new Set((await cache.keys()).map(({ url }) => url));
    await cache.addAll([server.href, ...files.difference(kept)]);
    for (const url of kept) if (url !== server.href && !url.startsWith(pageFolder)) await cache.delete(url);
    await navigator.serviceWorker.register(policy?.createScriptURL(address) ?? address);
  } catch {
    // The browser refuses, or the server has gone. The files from an earlier visit stay.
  }
}
