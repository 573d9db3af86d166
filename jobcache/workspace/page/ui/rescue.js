// Edits that can't reach the server: their author is told, and is given their typing to copy.

import { eraseCopy, isRefused, isSaved, mayEdit, reconnect } from "../data/connection.js";
import { doc } from "../data/document.js";
import { isDeleted, unsentTexts } from "../data/unsent.js";
import { html } from "../vendor/libraries.js";
import { download, Labelled } from "./basics.js";
import { ask } from "./dialogs.js";

const MAX_SHOWN = 5; // The download has them all.

function Texts({ texts }) {
  const asFile = () => new Blob(texts.map(({ title, content }) => `${title ? `# ${title}\n\n` : ""}${content}\n\n`), { type: "text/plain" });
  const one = ({ title, content }) =>
    html`<${Labelled} label=${title ? `Unsaved text: ${title}` : "Unsaved text"}><textarea readonly value=${content} /><//>`;
  return texts.length > 0 && html`<div class="stack tight rescued">
    ${texts.slice(0, MAX_SHOWN).map(one)}
    <button onClick=${() => download("unsaved.txt", asFile())}>Download ${texts.length > 1 ? `all ${texts.length} texts` : "this text"}</button>
  </div>`;
}

async function discard() {
  const warning = "This browser's copy is erased, with the changes that the server lacks. Keep what you typed first.";
  if ((await ask("Discard the unsaved changes?", html`<p>${warning}</p><${Texts} texts=${unsentTexts()} />`, "Cancel", "Discard")) !== "Discard") return;
  await eraseCopy();
  location.reload();
}

const Discard = () => html`<button onClick=${discard}>Discard them…</button>`;

/** A banner, for an open workspace. */
export function StuckChanges() {
  if (isSaved.value !== false || (mayEdit.value && !isRefused.value)) return null;
  return html`<p class="notice warn">
    ${mayEdit.value
      ? html`<span>The server refuses this browser's changes. They may be too large to send at once.</span><button onClick=${reconnect}>Try again</button>`
      : html`<span>Some changes here are in this browser only. They are sent when you open the edit link.</span>`}
    <${Discard} />
  </p>`;
}

/** For a link that no longer opens its workspace. */
export function LeftChanges() {
  return isSaved.value === false && html`
    <p>Some of your changes had not reached the server. They are sent when you open the current edit link in this browser.</p>
    <${Texts} texts=${unsentTexts()} />
    <${Discard} />
  `;
}

doc.on("afterTransaction", ({ local }) => {
  const texts = local ? [] : unsentTexts(isDeleted);
  const why = "What it belongs to was deleted or made again. Copy it if you want to keep it.";
  if (texts.length) ask("This text may not have been saved", html`<p>${why}</p><${Texts} texts=${texts} />`, "Close");
});
