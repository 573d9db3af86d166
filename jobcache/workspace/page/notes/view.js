// The workspace's name, and notes that belong to no one job.

import { doc, setSetting, settings } from "../data/document.js";
import { Editor } from "../ui/editor.js";
import { Field, refuse } from "../ui/fields.js";
import { html } from "../vendor/libraries.js";

const notes = doc.getText("notes");

export function NotesView() {
  return html`<section class="stack">
    <h1>Notes</h1>
    <${Field} label="Workspace name" value=${settings.value.name} maxlength="200" parse=${(name) => name || refuse("can't be empty.")} onSave=${(name) => setSetting("name", name)} />
    <${Editor} text=${notes} label="Notes" lines=${16} placeholder="What you are looking for, whom to ask, what to prepare…" />
  </section>`;
}
