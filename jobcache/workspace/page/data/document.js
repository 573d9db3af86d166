// The Y.Doc, and its small parts as signals. docs/reference/workspace-format.md describes what it holds.
// Another client may have written anything into it, so each read checks the shape of what it finds.

import { computed, signal, Y } from "../vendor/libraries.js";

export const doc = new Y.Doc();
// Of two insertions at one spot, Yjs puts the lower client id first. Each page has a low and a high one.
doc.clientID >>>= 1;
const HIGH_CLIENT_ID = doc.clientID + 2 ** 31;

function asClient(id, edit) {
  const usual = doc.clientID;
  doc.clientID = id;
  try {
    return edit();
  } finally {
    doc.clientID = usual;
  }
}

/** Make an edit that goes after whatever a peer inserts at the same spot meanwhile. */
export const afterPeers = (edit) => asClient(HIGH_CLIENT_ID, edit);

export const isRecord = (value) => value?.constructor === Object;
export const plain = (node) => (node instanceof Y.Map ? node.toJSON() : isRecord(node) ? node : {});
export const asText = (value) => (typeof value === "string" ? value : "");

export function randomId(prefix) {
  const hex = (number) => number.toString(16).padStart(8, "0");
  return `${prefix}_${[...crypto.getRandomValues(new Uint32Array(2))].map(hex).join("")}`;
}

/**
 * Put a new Map or Text under a key that lacks one. If two peers do so at once, Yjs keeps one's, and deletes
 * the other's with all that was typed into it. So each page writes it as the same client, whose id is a
 * hash of the place and the content, and Yjs sees one edit. The id is small, to give way to other programs.
 */
function makeShared(parent, name, Type, content) {
  const place = [parent._item?.id ?? rootNameOf(parent), name, parent._map.get(name)?.lastId];
  const id = [...JSON.stringify([place, content])].reduce((hash, letter) => Math.imul(hash ^ letter.codePointAt(0), 0x1000193), 1) >>> 6;
  return asClient(doc.store.clients.has(id) ? doc.clientID : id, () => parent.set(name, new Type(content)));
}

export const rootNameOf = (root) => [...doc.share].find(([, type]) => type === root)[0];

/** The Map under a key, made if need be. */
export function child(parent, name) {
  const held = parent.get(name);
  return held instanceof Y.Map ? held : makeShared(parent, name, Y.Map, Object.entries(plain(held)));
}

/** The Text under a key, made if need be. */
export function textWithin(parent, name) {
  const held = parent.get(name);
  return held instanceof Y.Text ? held : makeShared(parent, name, Y.Text, asText(held));
}

/** Set a key, or remove it for null. Writing what is there already would only grow the history. */
export function put(map, name, value) {
  if (value == null) map.delete(name);
  else if (map.get(name) !== value) map.set(name, value);
}

/** A root Map as a signal of plain data. */
export function watched(name) {
  const root = doc.getMap(name);
  const state = signal({});
  root.observeDeep(() => (state.value = root.toJSON()));
  return state;
}

const [stored, layout] = [watched("settings"), watched("layout")];

export const settings = computed(() => ({
  name: asText(stored.value.name) || "My job search",
  share_statistics: stored.value.share_statistics !== false,
  view: layout.value.view === "table" ? "table" : "board",
  dismissed_hints: Array.isArray(layout.value.dismissed_hints) ? layout.value.dismissed_hints : [],
}));

export const setSetting = (name, value) => put(doc.getMap("settings"), name, value);
export const setLayout = (name, value) => put(doc.getMap("layout"), name, value);
