// The Y.Doc, and its small parts as signals. docs/reference/workspace-format.md describes what it holds.
// Another client may have written anything into it, so each read checks the shape of what it finds.

import { computed, signal, Y } from "../vendor/libraries.js";

export const doc = new Y.Doc();
// Of two insertions at one spot, Yjs puts the lower client id first. Each page has a low and a high one.
doc.clientID >>>= 1;
const HIGH_CLIENT_ID = doc.clientID + 2 ** 31;

/** Make an edit that goes after whatever a peer inserts at the same spot meanwhile. */
export function afterPeers(edit) {
  const usual = doc.clientID;
  doc.clientID = HIGH_CLIENT_ID;
  try {
    edit();
  } finally {
    doc.clientID = usual;
  }
}

export const isRecord = (value) => value?.constructor === Object;
export const plain = (node) => (node instanceof Y.Map ? node.toJSON() : isRecord(node) ? node : {});
export const asText = (value) => (typeof value === "string" ? value : "");

export function randomId(prefix) {
  const hex = (number) => number.toString(16).padStart(8, "0");
  return `${prefix}_${[...crypto.getRandomValues(new Uint32Array(2))].map(hex).join("")}`;
}

/** The Map under a key, made if need be. */
export function child(parent, name) {
  const held = parent.get(name);
  return held instanceof Y.Map ? held : parent.set(name, new Y.Map(Object.entries(plain(held))));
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
