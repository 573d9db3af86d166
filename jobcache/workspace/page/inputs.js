// Inputs that save themselves, and take in a peer's changes without disturbing the typist.

import { ask, h, toast } from "./dom.js";
import { mayEdit } from "./live.js";

const PAUSE_MS = 250;
const STEP_MS = 700;
const RETRY_MS = 3000;
const unsaved = new Set();

addEventListener("beforeunload", (event) => {
  document.activeElement.blur(); // commits a half-typed value
  if (unsaved.size) event.preventDefault();
});

function mark(control, pending) {
  unsaved[pending ? "add" : "delete"](control);
  document.body.dataset.saving = unsaved.size > 0;
}

/** Says whether all is saved, once anything was typed. */
export const saveState = () => h("p.muted.save-state", h("span", "Saving…"), h("span", "Changes saved"));

/** Text that can't be saved, as its job or its link is gone, is handed back to whoever typed it. */
export function rescueTyping(areas = [...unsaved].filter((control) => control.type === "textarea")) {
  const texts = areas.filter((area) => unsaved.has(area) && area.value).map((area) => area.value);
  for (const area of areas) mark(area, false);
  if (!texts.length) return;
  const why = "What it belongs to was deleted, or your link was replaced. Copy it if you want to keep it.";
  const text = h("textarea", { readOnly: true, value: texts.join("\n\n"), ariaLabel: "Unsaved text" });
  ask("This text could not be saved", [h("p", why), text], "Close");
}

const mayPass = (error) => !error.status || error.status >= 500;

/** A text area with a `show` method. `save({base, text})` resolves to the text as the server merged it. */
export function liveText(properties, save) {
  const area = h("textarea", { readOnly: !mayEdit(), ...properties });
  let base = "";
  let timer;
  let saving = false;
  let unanswered; // it may have arrived, so it is sent again as it was, which the server takes only once

  function show(text) {
    const old = area.value;
    base = text;
    if (old === text) return;
    const selection = [area.selectionStart, area.selectionEnd];
    area.value = text;
    const moved = (at) => (text.startsWith(old.slice(0, at)) ? at : Math.max(0, at + text.length - old.length));
    if (document.activeElement === area) area.setSelectionRange(...selection.map(moved));
  }

  async function flush() {
    if (saving || !unsaved.has(area)) return;
    saving = true;
    const text = (unanswered ??= area.value);
    try {
      const merged = await save({ base, text });
      [base, unanswered] = [text, null];
      if (area.value !== text) return later(0);
      show(merged);
      mark(area, false);
    } catch (error) {
      if (error.status === 404) return rescueTyping([area]);
      toast(`Not saved yet. ${error.message}`);
      if (mayPass(error)) later(RETRY_MS);
      else unanswered = null;
    } finally {
      saving = false;
    }
  }

  function later(wait) {
    mark(area, true);
    clearTimeout(timer);
    timer = setTimeout(flush, wait);
  }

  area.oninput = () => later(PAUSE_MS);
  area.onblur = flush;
  area.show = (text) => unsaved.has(area) || show(text);
  return area;
}

/** An input, select or checkbox with a `show` method. It saves when its value is committed. */
export function liveValue(control, save) {
  const property = control.type === "checkbox" ? "checked" : "value";
  let saved = control[property];
  let committed = saved;
  let stepping = false;
  let timer;
  control.disabled = !mayEdit();

  async function commit() {
    if (control.validity.badInput) return mark(control, false); // half a date must not erase the whole one
    const value = (committed = control[property]);
    mark(control, true);
    try {
      await save(value);
      saved = value;
    } catch (error) {
      toast(`Not saved${mayPass(error) ? " yet" : ""}. ${error.message}`);
      if (mayPass(error)) return setTimeout(() => committed === value && commit(), RETRY_MS);
      if (committed === value) control[property] = committed = saved;
    }
    if (committed === saved) mark(control, false);
  }

  // By keyboard, a menu changes at each option that is passed, and a date with each digit of its year.
  control.addEventListener("keydown", () => (stepping = control.matches("select, [type=date]")));
  control.addEventListener("pointerdown", () => (stepping = false));
  control.onchange = () => {
    if (control.type === "date" && control.value.startsWith("0")) return;
    if (!stepping) return commit();
    mark(control, true);
    clearTimeout(timer);
    timer = setTimeout(commit, STEP_MS);
  };
  control.show = (value) => {
    const typing = document.activeElement === control && (control[property] !== committed || control.validity.badInput);
    if (typing || unsaved.has(control)) return;
    if (control[property] !== (value ?? "")) control[property] = value ?? "";
    saved = committed = control[property];
  };
  return control;
}
