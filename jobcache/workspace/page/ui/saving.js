// The line that says whether all is saved. It says so only once the server has confirmed it.

import { isDown, isRefused, isSaved, mayEdit, reconnect } from "../data/connection.js";
import { html, signal } from "../vendor/libraries.js";

/** A function for each field whose value was refused, which tries it again. */
export const refusedFields = signal([]);

export function SaveState() {
  const waiting = mayEdit.value && isSaved.value === false;
  function retry() {
    for (const tryAgain of refusedFields.value) tryAgain();
    reconnect();
  }
  if (refusedFields.value.length || (waiting && (isDown.value || isRefused.value))) {
    const text = refusedFields.value.length ? "Not saved" : "Not saved to the server yet";
    return html`<p class="save-state failed" role="status"><span>${text}</span><button class="quiet" onClick=${retry}>Try again</button></p>`;
  }
  return html`<p class="save-state muted">${waiting ? "Saving…" : isSaved.value && "Changes saved"}</p>`;
}
