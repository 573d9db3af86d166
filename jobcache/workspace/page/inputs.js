// Inputs that save themselves, and take in a peer's changes without disturbing the typist.

import { h, toast } from "./dom.js";
import { mayEdit } from "./live.js";

const PAUSE_MS = 250;
const RETRY_MS = 3000;
const unsaved = new Set();

addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

/** A text area with a `show` method. `save({base, text})` resolves to the text as the server merged it. */
export function liveText(properties, save) {
  const area = h("textarea", { readOnly: !mayEdit(), ...properties });
  let base = "";
  let timer;
  let saving = false;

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
    const text = area.value;
    try {
      const merged = await save({ base, text });
      base = text;
      if (area.value !== text) return later(0);
      show(merged);
      unsaved.delete(area);
    } catch (error) {
      toast(`Not saved yet. ${error.message}`);
      if (!error.status || error.status >= 500) later(RETRY_MS);
    } finally {
      saving = false;
    }
  }

  function later(wait) {
    unsaved.add(area);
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
  let shown = control[property];
  control.disabled = !mayEdit();
  control.onchange = async () => {
    const before = shown;
    shown = control[property];
    try {
      await save(shown);
    } catch (error) {
      control[property] = shown = before;
      throw error;
    }
  };
  control.show = (value) => {
    const typing = document.activeElement === control && control[property] !== shown;
    if (typing || shown === (value ?? "")) return;
    control[property] = value ?? "";
    shown = control[property];
  };
  return control;
}
