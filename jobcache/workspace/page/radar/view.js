// Radar: search the shared ads, watch saved searches, see recommendations, or import a list.

import { get, send, useLoaded } from "../data/api.js";
import { mayEdit } from "../data/connection.js";
import { jobs } from "../data/jobs.js";
import { AddForm } from "../jobs/adding.js";
import { Importer, ImportOutcome } from "../jobs/importer.js";
import { Form, Heading, options } from "../ui/basics.js";
import { REMOTE } from "../ui/format.js";
import { html, signal } from "../vendor/libraries.js";
import { FoundAds } from "./found.js";
import { SavedSearches, SaveSearch } from "./searches.js";

const query = signal({ text: "", remote: null }); // It outlasts a visit to another view.

export function RadarView() {
  const { text, remote } = query.value;
  const asked = Boolean(text || remote);
  const search = (values) => (query.value = { text: values.text, remote: values.remote || null });
  return html`<section class="stack">
    <${Heading} title="Radar">Open ads, kept fresh by everyone who runs the desktop app.<//>
    <${Form} class="row search" onSubmit=${search}>
      <input class="grow" type="search" name="text" defaultValue=${text} maxlength="500" placeholder="Role, skill, employer or town" aria-label="Search the shared ads" />
      <select name="remote" aria-label="Where you work" value=${remote ?? ""} onChange=${({ target }) => target.form.requestSubmit()}>
        ${options({ "": "Anywhere", ...REMOTE })}
      </select>
      <button class="primary">Search</button>
    <//>
    ${mayEdit.value && html`<details class="card">
      <summary>Add your own: a link, or a whole list</summary>
      <div class="stack"><${AddForm} /><${Importer} /></div>
    </details>`}
    <${ImportOutcome} />
    <${SavedSearches} />
    <${asked ? Results : Suggestions} key=${query.value} query=${query.value} />
  </section>`;
}

function Results({ query }) {
  return html`
    <div class="row"><h2 class="grow">Results</h2>${mayEdit.value && html`<${SaveSearch} query=${query} />`}</div>
    <${FoundAds} ...${useLoaded(() => send("POST", "radar/search", { ...query, limit: 40 }), [])} none="No open ad matches. Try fewer words." />
  `;
}

/** Ads like the tracked ones or, if there are none, any open ads. */
function Suggestions() {
  async function load() {
    const recommended = jobs.peek().length ? await get("radar/recommendations") : [];
    if (recommended.length) return { heading: "Recommended for you", ads: recommended };
    return { heading: "Open ads", ads: await send("POST", "radar/search", { text: "", limit: 40 }) };
  }
  const { value, error } = useLoaded(load, []);
  return html`${value && html`<h2>${value.heading}</h2>`}<${FoundAds} value=${value?.ads} error=${error} none="No ads are shared yet." />`;
}
