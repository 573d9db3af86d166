// Importing a list of links, or a spreadsheet.

import { send } from "../data/api.js";
import { Labelled } from "../ui/basics.js";
import { html, signal } from "../vendor/libraries.js";

const KINDS = ".csv,.tsv,.txt,.xlsx,.xlsm,.xls,.ods,.json,.jsonl,.parquet";
// It is kept apart from the form, which the board replaces as soon as the first job arrives.
const outcome = signal(null);

export function Importer() {
  async function upload({ target }) {
    const [file] = target.files;
    if (!file) return;
    const kind = file.name.match(/\.([a-z]{1,10})$/i)?.[1].toLowerCase() ?? "txt";
    outcome.value = { headline: `Reading ${file.name}…`, lines: [] };
    outcome.value = await send("POST", `imports?kind=${kind}`, file).then(
      ({ added, known, skipped, problems }) => ({
        headline: `Added ${added.length}.${known.length ? ` ${known.length} tracked already, and left as they were.` : ""}`,
        lines: [...skipped, ...problems],
      }),
      (error) => ({ headline: `${file.name} was not imported.`, lines: [error.message] }),
    );
    target.value = "";
  }
  return html`
    <${Labelled} label="Import a list"><input type="file" accept=${KINDS} onChange=${upload} /><//>
    <p class="muted">Links, one a line, or a sheet from Excel or in CSV. Every row and column is kept.</p>
  `;
}

export function ImportOutcome() {
  if (!outcome.value) return null;
  const { headline, lines } = outcome.value;
  return html`<div class="notice stack tight outcome ${lines.length ? "warn" : ""}" role="status">
    <div class="row"><b class="grow">${headline}</b><button class="quiet" onClick=${() => (outcome.value = null)}>Dismiss</button></div>
    ${lines.length > 0 && html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`}
  </div>`;
}
