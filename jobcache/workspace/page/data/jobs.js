// The tracked jobs. Each is its record in the document, laid over its ad. workspace/jobs/tracker.py keeps
// the same rules for Python and REST.

import { computed, signal, Y } from "../vendor/libraries.js";
import { asText, child, doc, isRecord, plain, put, randomId } from "./document.js";
import { isDay, localDay } from "./today.js";

export const STATUSES = {
  saved: "Saved", applied: "Applied", interview: "Interview", offer: "Offer", rejected: "Rejected", archived: "Archived",
};
export const STATUS_ORDER = Object.keys(STATUSES);
const TEXTS = ["eval_reasoning", "application_notes", "tailored_cv", "tailored_cl"];

const isText = (value) => typeof value === "string";
// The ad's fields that the page shows, and what an override of each must look like.
const FIELDS = {
  title: isText, organization: isText, location: isText, locality: isText, country_code: isText, remote: isText,
  language: isText, salary: isText, salary_period: isText, workload: isText, description: isText,
  salary_min: Number.isFinite, salary_max: Number.isFinite, posted_at: isDay, valid_through: isDay,
  salary_currency: (value) => /^[A-Z]{3}$/i.test(value),
  employment_type: (value) => Array.isArray(value) && value.every(isText),
};

const records = doc.getMap("jobs");
const order = doc.getMap("order_state");
/** What the server has told us of each job's ad. */
export const ads = new Map();

/** Every job by its id, with the removed ones. Long texts are not among their values. */
export const jobsById = signal(new Map());
const sorted = computed(() => [...jobsById.value.values()].sort((one, other) => one.position - other.position));
export const jobs = computed(() => sorted.value.filter((job) => !job.removed));
export const removedJobs = computed(() => sorted.value.filter((job) => job.removed));

export const isLink = (url) => /^https?:\/\//i.test(url) && URL.canParse(url) && !new URL(url).username;
export const inPlay = (job) => !["rejected", "archived"].includes(job.status);

function resolve(id) {
  const held = records.get(id);
  const record = held instanceof Y.Map ? held : new Map(isRecord(held) ? Object.entries(held) : []);
  const [url, status, rating, position] = [record.get("url"), record.get("status"), record.get("evaluation"), order.get(id)];
  if (url !== "" && !isLink(url)) return null;
  const ad = (url && ads.get(id)) || { origin: url ? "pending" : "none" };
  const only = (name, isValid) => Object.fromEntries(Object.entries(plain(record.get(name))).filter(isValid));
  const overrides = only("overrides", ([name, value]) => Object.hasOwn(FIELDS, name) && (value === null || FIELDS[name](value)));
  return {
    ...ad,
    ...overrides,
    id,
    url,
    ad,
    overridden: Object.keys(overrides),
    comparable_pay: ads.get(id)?.comparable_pay,
    status: STATUS_ORDER.includes(status) ? status : "saved",
    history: only("history", ([, day]) => isDay(day)),
    evaluation: [1, 2, 3, 4, 5].includes(rating) ? rating : null,
    follow_up: isDay(record.get("follow_up")) ? record.get("follow_up") : null,
    removed: isDay(record.get("removed")) ? record.get("removed") : null,
    custom_columns: only("custom_columns", ([, value]) => ["string", "number", "boolean"].includes(typeof value)),
    position: Number.isFinite(position) ? position : 0,
  };
}

function refresh(ids) {
  if (!ids.length) return;
  const changed = new Map(jobsById.peek());
  for (const id of new Set(ids)) {
    const job = resolve(id);
    if (job) changed.set(id, job);
    else changed.delete(id);
  }
  jobsById.value = changed;
}

// Typing in a note changes no value here, so a keystroke draws nothing but its editor.
records.observeDeep((events) =>
  refresh(events.filter(({ target }) => !(target instanceof Y.Text)).flatMap(({ path, keysChanged }) => path[0] ?? [...keysChanged])),
);
order.observe(({ keysChanged }) => refresh([...keysChanged]));

export function takeAds(news, { whole }) {
  if (whole) ads.clear();
  for (const [id, ad] of Object.entries(news)) ads.set(id, ad);
  refresh(Object.keys(news).filter((id) => records.has(id)));
}

const edit = (id, change) => records.has(id) && doc.transact(() => change(child(records, id)));

/** A job's Map, to bind an editor to. */
export const recordOf = (id) => child(records, id);
export const textOf = (id, name) => asText(plain(records.get(id))[name]);
export const setValue = (id, name, value) => edit(id, (record) => put(record, name, value));
export const setWithin = (id, part, name, value) => edit(id, (record) => put(child(record, part), name, value));
export const remove = (id) => setValue(id, "removed", localDay());
export const restore = (id) => setValue(id, "removed", null);

/** Give a field our own value. The ad's value removes the override, and null hides the ad's. */
export function setField(id, name, value, inherited) {
  const isInherited = JSON.stringify(value) === JSON.stringify(inherited ?? null);
  edit(id, (record) => (isInherited ? child(record, "overrides").delete(name) : child(record, "overrides").set(name, value)));
}

/** Set the status and note its day. Moving a job back on the same day undoes a slip, so that day is forgotten. */
export function move(id, status, position) {
  edit(id, (record) => {
    if (position !== undefined) order.set(id, position);
    if (record.get("status") === status) return;
    const history = child(record, "history");
    const later = inPlay({ status }) ? STATUS_ORDER.slice(STATUS_ORDER.indexOf(status) + 1) : [];
    for (const name of later) if (history.get(name) === localDay()) history.delete(name);
    if (!history.has(status)) history.set(status, localDay());
    record.set("status", status);
  });
}

/** Make a job in the document. Its `url` may be empty. */
export function create(url, overrides = {}) {
  const id = randomId("job");
  const map = (values) => new Y.Map(Object.entries(values));
  const parts = { history: map({ saved: localDay() }), overrides: map(overrides), custom_columns: map({}) };
  doc.transact(() => {
    records.set(id, map({ url, status: "saved", ...parts, ...Object.fromEntries(TEXTS.map((name) => [name, new Y.Text()])) }));
    order.set(id, -Date.now() / 1000);
  });
  return id;
}
