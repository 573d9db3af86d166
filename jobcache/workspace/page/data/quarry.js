// The quarries: for the CV ("cv") and the letter ("cl"), in each language, a list of entries.

import { computed, Y } from "../vendor/libraries.js";
import { asText, child, doc, plain, randomId, watched } from "./document.js";

const quarries = { cv: watched("cv_profile"), cl: watched("cl_profile") };

export function entriesOf(kind, language) {
  const entry = ([id, values]) => {
    const { section, title, text, pinned, position } = plain(values);
    const texts = { section: asText(section) || "Experience", title: asText(title), text: asText(text) };
    return { id, ...texts, pinned: pinned === true, position: Number.isFinite(position) ? position : 0 };
  };
  const tree = plain(plain(quarries[kind].value[language]).tree);
  return Object.entries(tree).map(entry).sort((one, other) => one.position - other.position);
}

/** The languages that have entries, the fullest first. */
export const languages = computed(() => {
  const size = (code) => entriesOf("cv", code).length + entriesOf("cl", code).length;
  const codes = Object.keys({ ...quarries.cv.value, ...quarries.cl.value });
  return codes.filter((code) => /^[a-z]{2,3}$/.test(code) && size(code)).sort((one, other) => size(other) - size(one));
});

/** The Map of a quarry's entries. It is made if need be, so a reader must know that it has entries. */
export const treeOf = (kind, language) => child(child(doc.getMap(`${kind}_profile`), language), "tree");

export function addEntry(kind, language, section) {
  const id = randomId("entry");
  const position = (entriesOf(kind, language).at(-1)?.position ?? -1) + 1;
  const values = { section, title: "", text: new Y.Text(), pinned: false, position };
  doc.transact(() => treeOf(kind, language).set(id, new Y.Map(Object.entries(values))));
  return id;
}
