// Adding a job, by its link or by its name.

import { link, route } from "../data/address.js";
import { send } from "../data/api.js";
import { whenSaved } from "../data/connection.js";
import { create, isLink, jobs, jobsById, restore } from "../data/jobs.js";
import { localDay } from "../data/today.js";
import { Form } from "../ui/basics.js";
import { toast } from "../ui/dialogs.js";
import { html } from "../vendor/libraries.js";

/** What was typed as a link, or null if it is meant as words. */
export function asLink(typed) {
  if (/^[a-z]+:\/|^www\./i.test(typed) || /^[\w-]+(\.[\w-]+)*\.[a-z]{2,}\/\S*$/.test(typed)) {
    return typed.includes(":/") ? typed : `https://${typed}`;
  }
  return null;
}

/** Track a link, and resolve to its job's id. The server knows a link's other spellings, so it is asked first. */
export async function track(url) {
  try {
    await whenSaved();
    return (await send("POST", "jobs", { url, saved_on: localDay() })).job_id;
  } catch (error) {
    if ((error.status && error.status < 500) || !isLink(url)) throw error;
    const known = [...jobsById.value.values()].find((job) => job.url === url);
    if (known) restore(known.id);
    return known?.id ?? create(url);
  }
}

export function AddForm() {
  async function add({ typed }, form) {
    if (!typed) return;
    const url = asLink(typed);
    if (!url) {
      form.reset();
      location.hash = link(route.value.view ?? "jobs", create("", { title: typed.slice(0, 200) }));
      return;
    }
    const before = jobs.value;
    const id = await track(url);
    form.reset();
    toast(before.some((job) => job.id === id) ? "You track this job already." : "Added.");
  }
  return html`<${Form} class="row add" onSubmit=${add}>
    <input name="typed" required placeholder="A job's link, or its title" aria-label="Link to a job ad, or a job's title" />
    <button class="primary">Add job</button>
  <//>`;
}
