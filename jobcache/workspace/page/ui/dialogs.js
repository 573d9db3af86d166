// Questions and toasts, which any code may raise. <Overlays> draws them.

import { RequestError } from "../data/api.js";
import { html, signal, useLayoutEffect, useRef } from "../vendor/libraries.js";

const [questions, message] = [signal([]), signal(null)];

/** Show a message for a while. `action` is {label, run}. */
export function toast(text, action) {
  const shown = (message.value = { text, action });
  setTimeout(() => message.value === shown && (message.value = null), (action ? 8000 : 2500) + 50 * text.length);
}

/** Resolves to the label of the button that was pressed, or to "" on Escape. */
export function ask(title, content, ...labels) {
  const { promise, resolve } = Promise.withResolvers();
  const question = { title, content, labels, resolve };
  questions.value = [...questions.value, question];
  return promise.finally(() => (questions.value = questions.value.filter((other) => other !== question)));
}

export const confirmed = async (title, detail, verb) => (await ask(title, html`<p>${detail}</p>`, "Cancel", verb)) === verb;

export async function copy(text) {
  // Browsers keep the clipboard from a page that came over plain HTTP.
  if (!navigator.clipboard) return ask("Copy this", html`<textarea readonly onFocus=${({ target }) => target.select()} value=${text} />`, "Close");
  await navigator.clipboard.writeText(text);
  toast("Copied.");
}

/** A <dialog> that is open for as long as it is drawn. */
export function Modal({ children, ...attributes }) {
  const dialog = useRef(null);
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`<dialog ref=${dialog} ...${attributes}>${children}</dialog>`;
}

function Question({ question: { title, content, labels, resolve } }) {
  const answer = (label, index) =>
    html`<button class=${index ? "primary" : null} onClick=${({ target }) => target.closest("dialog").close(label)}>${label}</button>`;
  return html`<${Modal} class="card question" aria-label=${title} onClose=${({ target }) => resolve(target.returnValue)}>
    <div class="stack"><h2>${title}</h2>${content}<div class="row">${labels.map(answer)}</div></div>
  <//>`;
}

function Toast({ text, action }) {
  const element = useRef(null);
  useLayoutEffect(() => element.current.showPopover(), []); // As a popover, it shows above a dialog.
  function run() {
    message.value = null;
    action.run();
  }
  return html`<div ref=${element} class="toast" role="status" popover="manual">
    ${text}${action && html`<button onClick=${run}>${action.label}</button>`}
  </div>`;
}

export function Overlays() {
  return html`
    ${questions.value.map((question) => html`<${Question} key=${question} question=${question} />`)}
    ${message.value && html`<${Toast} key=${message.value} ...${message.value} />`}
  `;
}

// Any action that fails says why. A request's failure is no fault in the page, so it stays off the console.
addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message);
  if (event.reason instanceof RequestError) event.preventDefault();
});
