// Saved searches, and the roles that are new for each. They are kept in the document, as in jobs/searches.py.

import { send, useLoaded, useTicks } from "../data/api.js";
import { mayEdit } from "../data/connection.js";
import { asText, doc, plain, randomId, watched } from "../data/document.js";
import { counted, REMOTE } from "../ui/format.js";
import { computed, html } from "../vendor/libraries.js";
import { FoundAds } from "./found.js";

const MAX_SEARCHES = 50;
const MAX_HITS = 200;
const REFRESH_MS = 600_000;

const [map, held] = [doc.getMap("searches"), watched("searches")];
const searches = computed(() => Object.entries(held.value).map(([id, values]) => ({ id, search: plain(values) })));

export function SaveSearch({ query: { text, remote } }) {
  const isSaved = searches.value.some(({ search }) => search.text === text && (search.remote ?? null) === remote);
  const save = () => map.set(randomId("search"), { text, ...(remote && { remote }), seen_until: new Date().toISOString() });
  if (isSaved) return html`<span class="muted">Saved. Its new roles will show above.</span>`;
  return searches.value.length < MAX_SEARCHES && html`<button onClick=${save}>Save this search</button>`;
}

export const SavedSearches = () => searches.value.map(({ id, search }) => html`<${SavedSearch} key=${id} id=${id} search=${search} />`);

function SavedSearch({ id, search }) {
  const { text, remote, country_code, seen_until } = search;
  async function load() {
    const askedAt = new Date().toISOString(); // Marking as seen must not hide a role that came after this list.
    return { askedAt, ads: await send("POST", "radar/search", { text: asText(text), remote, country_code, first_seen_after: seen_until, limit: MAX_HITS }) };
  }
  const { value, error } = useLoaded(load, [seen_until, useTicks(REFRESH_MS)]);
  const count = value?.ads.length;
  const name = [asText(text), REMOTE[remote], asText(country_code)].filter(Boolean).join(" · ") || "All ads";
  return html`<section class="stack saved-search" aria-label="Saved search: ${name}">
    <div class="row wrap">
      <h2 class="grow">${name} ${value && html`<span class="chip ${count ? "good" : ""}">${count ? counted(count, "new role") : "No new roles"}</span>`}</h2>
      ${mayEdit.value && html`
        ${count > 0 && html`<button onClick=${() => map.set(id, { ...search, seen_until: value.askedAt })}>Mark as seen</button>`}
        <button class="quiet" onClick=${() => map.delete(id)}>Remove</button>
      `}
    </div>
    ${(count > 0 || error) && html`<${FoundAds} value=${value?.ads} error=${error} />`}
  </section>`;
}
