// Inputs for single values. Each saves as it is typed in, or says for as long as it shows why it can't.

import { mayEdit } from "../data/connection.js";
import { html, useEffect, useId, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { options } from "./basics.js";
import { toast } from "./dialogs.js";
import { refusedFields } from "./saving.js";

const MENU_PAUSE_MS = 700;

/** What a field's `parse` throws. The message goes on from the field's label. */
export class Refusal extends Error {}

export function refuse(why) {
  throw new Refusal(why);
}

/**
 * An input that shows `show(value)`, and calls `onSave(parse(text, input, isFinished))`.
 * With `whenLeft`, it saves only on Enter or when it loses the focus.
 */
export function Field({ label, hideLabel, value, show = String, parse = (text) => text || null, onSave, whenLeft, tag = "input", ...attributes }) {
  const [id, input] = [useId(), useRef(null)];
  const typing = useRef(null); // {before, saved}, from the first key until the field is left.
  const [refusal, setRefusal] = useState(null);
  const [, redraw] = useState(null);
  const shown = value == null ? "" : show(value);

  /** Save what is typed, or return why not. */
  function take(isFinished) {
    const attempt = (typing.current ??= { before: value ?? null, saved: false });
    try {
      onSave(parse(input.current.value.trim(), input.current, isFinished));
      attempt.saved = true;
      setRefusal(null);
      return null;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // What was saved on the way to a refused value, such as the last letter of a name, was never meant.
      if (attempt.saved) onSave(attempt.before);
      attempt.saved = false;
      setRefusal(`${label} ${error.message}`);
      return `${label} ${error.message}`;
    }
  }

  function finish() {
    const refused = input.current && (typing.current || refusal) && take(true);
    if (typing.current) redraw({}); // To show the value as it was saved.
    typing.current = null;
    return refused;
  }

  // A date that is partly filled has no value, so the browser sends no event as its last parts are cleared.
  const onKeyUp = ({ key, target }) => (key === "Enter" ? finish() : (target.validity.badInput || refusal) && !whenLeft && take());
  function onInput({ target }) {
    typing.current ??= { before: value ?? null };
    // Firefox reports a date's unfinished part only as the field is left.
    if (document.activeElement !== target) finish();
    else if (!whenLeft) take();
  }
  const latestFinish = useRef(null);
  latestFinish.current = finish;

  useLayoutEffect(() => {
    if (!typing.current && !refusal && input.current.value !== shown) input.current.value = shown;
  });
  useEffect(() => void (typing.current || setRefusal(null)), [shown]); // A reset or a peer gave it a good value.
  useLayoutEffect(() => {
    if (!refusal) return;
    if (typing.current) input.current.parentNode.scrollIntoView({ block: "nearest" });
    const tryAgain = () => {
      if (latestFinish.current()) input.current.focus();
    };
    refusedFields.value = [...refusedFields.peek(), tryAgain];
    return () => (refusedFields.value = refusedFields.peek().filter((other) => other !== tryAgain));
  }, [Boolean(refusal)]);
  useLayoutEffect(() => () => {
    const refused = latestFinish.current();
    if (refused) toast(`Not saved. ${refused}`);
  }, []);

  return html`<div class="field">
    ${!hideLabel && html`<label for=${id}>${label}</label>`}
    <${tag} id=${id} ref=${input} aria-label=${hideLabel ? label : null} aria-invalid=${Boolean(refusal)} readonly=${!mayEdit.value}
      autocomplete="off" onInput=${onInput} onKeyUp=${onKeyUp} onBlur=${finish} ...${attributes} />
    ${refusal && html`<p class="refusal" role="alert">${refusal}</p>`}
  </div>`;
}

function parseDay(text, input, isFinished) {
  if (input.validity.badInput) refuse("needs a day, a month and a year.");
  // A year of two digits may be the start of a longer one, until the field is left.
  if (/^00[1-9]/.test(text) && isFinished) text = `20${text.slice(2)}`;
  if (text && !(text >= "1990" && text < "2100")) refuse("needs a year of four digits, such as 2027.");
  return text || null;
}

export const DateField = (properties) =>
  html`<${Field} type="date" max="9999-12-31" show=${(day) => day.slice(0, 10)} parse=${parseDay} ...${properties} />`;

/** A menu. By keyboard it changes at each option that is passed, so it waits for a pause. */
export function Menu({ labels, value, onSave, ...attributes }) {
  const byKeyboard = useRef(false);
  const [passing, setPassing] = useState(null);
  const pending = useRef(null);
  function settle() {
    pending.current?.();
    pending.current = null;
    setPassing(null);
  }
  function onChange({ target: { value: chosen } }) {
    pending.current = () => onSave(chosen || null);
    if (byKeyboard.current) setPassing(chosen);
    else settle();
  }
  useEffect(() => {
    const timer = passing === null ? null : setTimeout(settle, MENU_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [passing]);
  useLayoutEffect(() => () => pending.current?.(), []);
  return html`<select value=${passing ?? value ?? ""} disabled=${!mayEdit.value} onChange=${onChange} onBlur=${settle}
    onKeyDown=${() => (byKeyboard.current = true)} onPointerDown=${() => (byKeyboard.current = false)} ...${attributes}>
    ${options(labels)}
  </select>`;
}

export function Checkbox({ checked, onSave, children }) {
  return html`<label class="check">
    <input type="checkbox" checked=${checked} disabled=${!mayEdit.value} onChange=${({ target }) => onSave(target.checked)} />${children}
  </label>`;
}
