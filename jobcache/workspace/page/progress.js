// Our own side of a job: status, rating, follow-up, notes and custom columns.

import { jobPath, send } from "./api.js";
import { arrange, button, confirmed, fill, form, h, labelled } from "./dom.js";
import { REACHED } from "./format.js";
import { liveText, liveValue } from "./inputs.js";
import { live, mayEdit } from "./live.js";

const dateInput = (save) => liveValue(h("input", { type: "date", max: "9999-12-31" }), (day) => save(day || null));

export function progressPanel(id, save) {
  const text = (name, properties) => liveText(properties, async (revision) => (await save({ [name]: revision }))[name]);
  const controls = {
    follow_up: dateInput((follow_up) => save({ follow_up })),
    eval_reasoning: text("eval_reasoning", { rows: 2, placeholder: "What speaks for it, and against?" }),
    application_notes: text("application_notes", { rows: 5, placeholder: "Contacts, questions, next steps…" }),
  };
  const day = (status) => labelled(`${REACHED[status]} on`, dateInput((date) => save({ history: { [status]: date } })));
  const days = Object.fromEntries(["applied", "interview", "offer", "rejected"].map((status) => [status, day(status)]));
  const rating = h("div.rating", { role: "group", ariaLabel: "Rating" });
  const columns = customColumns(save);

  async function remove() {
    if (await confirmed("Delete this job?", "Its notes, CV and letter go with it. To keep them, archive it instead.", "Delete")) {
      await send("DELETE", jobPath(id));
    }
  }

  const element = h(
    "aside.stack",
    h("div.pair", labelled("Follow up", controls.follow_up), Object.values(days)),
    labelled("Notes", controls.application_notes),
    h("div.field", h("span", "Rating"), rating),
    labelled("Pros and cons", controls.eval_reasoning),
    columns.element,
    mayEdit() && button("Delete job", remove, { className: "quiet danger" }),
  );

  function show(job) {
    for (const [name, control] of Object.entries(controls)) control.show(job[name]);
    const star = (count) =>
      button(count <= job.evaluation ? "★" : "☆", () => save({ evaluation: count === job.evaluation ? null : count }), {
        ariaLabel: `${count} of 5`, ariaPressed: String(count === job.evaluation), disabled: !mayEdit(), "data-key": count,
      });
    fill(rating, [1, 2, 3, 4, 5].map(star));
    for (const [status, field] of Object.entries(days)) {
      const reached = job.history[status] || job.status === status || (status === "applied" && job.status !== "saved");
      field.hidden = !(reached || field.contains(document.activeElement));
      field.control.show(job.history[status]);
    }
    columns.show(job.custom_columns);
  }
  return { element, show };
}

/** An input for each column that any job has, and a way to start another. */
function customColumns(save) {
  const [list, fields] = [h("div.stack"), new Map()];
  const name = h("input", { required: true, placeholder: "Such as Referral", ariaLabel: "New column's name" });
  const value = h("input", { required: true, placeholder: "Value", ariaLabel: "New column's value" });
  const adder = form("form.row", add, name, value, h("button", "Add"));

  async function add() {
    await save({ custom_columns: { [name.value]: value.value } });
    adder.reset();
  }

  function show(values) {
    const names = [...new Set([...live.jobs.values()].flatMap((job) => Object.keys(job.custom_columns)))].sort();
    for (const column of names) {
      if (!fields.has(column)) {
        fields.set(column, labelled(column, liveValue(h("input"), (cell) => save({ custom_columns: { [column]: cell } }))));
      }
      fields.get(column).control.show(Object.hasOwn(values, column) ? String(values[column]) : "");
    }
    arrange(list, names.map((column) => fields.get(column)));
  }
  return { element: h("div.stack", list, mayEdit() && h("details", h("summary", "Add a column"), adder)), show };
}
