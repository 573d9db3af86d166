// Our own side of a job: its days, notes, rating and custom columns.

import { jobPath, send } from "../data/api.js";
import { mayEdit, whenSaved } from "../data/connection.js";
import { jobs, recordOf, remove, restore, setValue, setWithin } from "../data/jobs.js";
import { customNames, customValue } from "../jobs/table.js";
import { Form } from "../ui/basics.js";
import { toast } from "../ui/dialogs.js";
import { EditorWithin } from "../ui/editor.js";
import { DateField, Field, refuse } from "../ui/fields.js";
import { REACHED } from "../ui/format.js";
import { html, useRef } from "../vendor/libraries.js";

const MAX_CUSTOM_LENGTH = 2000;

export function Progress({ job, onRemoved }) {
  const record = recordOf(job.id);
  function removeJob() {
    remove(job.id);
    onRemoved();
    toast("Removed.", { label: "Undo", run: () => restore(job.id) });
  }
  return html`<aside class="stack">
    <div class="pair">
      <${DateField} label="Follow up" value=${job.follow_up} onSave=${(day) => setValue(job.id, "follow_up", day)} />
      <${Days} job=${job} />
    </div>
    <${EditorWithin} map=${record} name="application_notes" label="Notes" lines=${5} placeholder="Contacts, questions, next steps…" />
    <${Rating} job=${job} />
    <${EditorWithin} map=${record} name="eval_reasoning" label="Pros and cons" placeholder="What speaks for it, and against?" />
    <${CustomColumns} job=${job} />
    ${mayEdit.value && !job.removed && html`<button class="quiet danger" onClick=${removeJob}>Delete job</button>`}
  </aside>`;
}

/** The day of each status that was reached. A field that has shown stays, so that clearing it doesn't hide it. */
function Days({ job }) {
  const shown = useRef(new Set()).current;
  const statuses = ["applied", "interview", "offer", "rejected"];
  for (const status of statuses) {
    if (job.history[status] || job.status === status || (status === "applied" && job.status !== "saved")) shown.add(status);
  }
  const field = (status) =>
    html`<${DateField} key=${status} label="${REACHED[status]} on" value=${job.history[status]} onSave=${(day) => setWithin(job.id, "history", status, day)} />`;
  return statuses.filter((status) => shown.has(status)).map(field);
}

function Rating({ job: { id, evaluation } }) {
  const star = (count) =>
    html`<button aria-label="${count} of 5" aria-pressed=${count === evaluation} disabled=${!mayEdit.value}
      onClick=${() => setValue(id, "evaluation", count === evaluation ? null : count)}>${count <= evaluation ? "★" : "☆"}</button>`;
  return html`<div class="field"><span>Rating</span><div class="rating" role="group" aria-label="Rating">${[1, 2, 3, 4, 5].map(star)}</div></div>`;
}

/** An input for each column that any job has, and a way to start another. */
function CustomColumns({ job }) {
  const names = useRef(new Set()).current; // A column stays while its last value is typed over.
  for (const name of customNames([job, ...jobs.value])) names.add(name);
  const parse = (text) => (text.length > MAX_CUSTOM_LENGTH ? refuse("can have up to 2,000 characters.") : text || null);
  async function add({ name, value }, form) {
    await whenSaved();
    await send("PATCH", jobPath(job.id), { custom_columns: { [name]: value } }); // The server knows which names are taken.
    form.reset();
  }
  const field = (name) =>
    html`<${Field} key=${name} label=${name} value=${customValue(job, name)} parse=${parse} onSave=${(cell) => setWithin(job.id, "custom_columns", name, cell)} />`;
  return html`
    ${[...names].sort().map(field)}
    ${mayEdit.value && html`<details>
      <summary>Add a column</summary>
      <${Form} class="row" onSubmit=${add}>
        <input name="name" required maxlength="200" placeholder="Such as Referral" aria-label="New column's name" />
        <input name="value" required maxlength=${MAX_CUSTOM_LENGTH} placeholder="Value" aria-label="New column's value" />
        <button>Add</button>
      <//>
    </details>`}
  `;
}
