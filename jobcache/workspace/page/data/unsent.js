// What the server has yet to confirm. Yjs sends it by itself. This list is for when that can't work, as
// after a job was deleted for good, so that the author can be given their typing back.

import { Y } from "../vendor/libraries.js";
import { workspaceId } from "./address.js";
import { doc, rootNameOf } from "./document.js";
import { jobsById } from "./jobs.js";
import { recall, remember } from "./offline.js";

const NAME = `unsent ${workspaceId}`;

/** For each Y.Text that we typed in: {path, title, content}. */
const typed = new Map();

// Yjs has no public way to ask where a type is, or whether it was deleted.
const pathOf = (type) => (type._item ? [...pathOf(type._item.parent), type._item.parentSub] : [rootNameOf(type)]);
export const isDeleted = (text) => Boolean(text._item?.deleted);

/** Whether an earlier visit left edits that the server may lack. */
export const hasUnsent = () => recall(NAME) !== null;
export const noteUnsent = () => remember(NAME, [...typed.values()].map(({ path }) => path));

export function clearUnsent() {
  typed.clear();
  remember(NAME, null);
}

/** Note what a Y.Text reads now. `content` is a string, or anything that becomes one. */
export function noteTyping(text, content) {
  const known = typed.get(text);
  if (known) return void (known.content = content);
  const path = pathOf(text);
  typed.set(text, { path, title: jobsById.peek().get(path[1])?.title, content });
  noteUnsent();
}

/** Take up an earlier visit's list, once the browser's copy of the document is loaded. */
export function recallTyping() {
  for (const [root, ...keys] of recall(NAME) ?? []) {
    const text = keys.reduce((node, key) => node?.get?.(key), doc.share.get(root));
    if (text instanceof Y.Text) noteTyping(text, text.toString());
  }
}

/** The unsent texts as {title, content}. With `which`, only those that it picks, and they leave the list. */
export function unsentTexts(which) {
  const picked = [...typed].filter(([text]) => which?.(text) ?? true);
  if (which) for (const [text] of picked) typed.delete(text);
  return picked.map(([, { title, content }]) => ({ title, content: content.toString() })).filter(({ content }) => content);
}
