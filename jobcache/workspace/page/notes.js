// The workspace's name, and notes that belong to no one job.

import { send } from "./api.js";
import { h, labelled } from "./dom.js";
import { liveText, liveValue } from "./inputs.js";
import { live } from "./live.js";

export function notesView() {
  const save = (changes) => send("PATCH", "workspace", changes);
  const name = liveValue(h("input"), (name) => save({ name }));
  const placeholder = "What you are looking for, whom to ask, what to prepare…";
  const notes = liveText({ rows: 16, placeholder }, async (notes) => (await save({ notes })).notes);
  return {
    element: h("section.stack", h("h1", "Notes"), labelled("Workspace name", name), labelled("Notes", notes)),
    refresh({ beyondJobs }) {
      if (!beyondJobs) return;
      name.show(live.workspace.name);
      notes.show(live.workspace.notes);
    },
  };
}
