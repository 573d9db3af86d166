// A job's fields. Each says whether it comes from the ad or is our own, and ours can be taken back.

import { mayEdit } from "../data/connection.js";
import { isLink, setField, setValue } from "../data/jobs.js";
import { asLink } from "../jobs/adding.js";
import { Labelled } from "../ui/basics.js";
import { DateField, Field, Menu, refuse } from "../ui/fields.js";
import { REMOTE, words } from "../ui/format.js";
import { html } from "../vendor/libraries.js";

const EMPLOYMENT_TYPES = ["full_time", "part_time", "contract", "temporary", "internship", "apprenticeship", "volunteer", "other"];
const PERIODS = Object.fromEntries(["hour", "day", "week", "month", "year"].map((period) => [period, words(period)]));
const [MAX_LINE, MAX_TEXT] = [2000, 200_000];

// These parsers accept no more than the contract's normalizers do, so the server can read all that they save.
const line = (text) => (text.length > MAX_LINE ? refuse(`can have up to ${MAX_LINE} characters.`) : text.replace(/\s+/g, " ") || null);

function code(type, pattern, inCase, examples) {
  const names = new Intl.DisplayNames("en", { type, fallback: "none" });
  return (text) => {
    if (text && !(pattern.test(text) && names.of(inCase(text)))) refuse(`must be a code such as ${examples}.`);
    return inCase(text) || null;
  };
}

function employmentTypes(text) {
  const kinds = text.toLowerCase().split(",").map((kind) => kind.trim().replace(/[ -]/, "_")).filter(Boolean);
  if (!kinds.every((kind) => EMPLOYMENT_TYPES.includes(kind))) refuse(`must be among: ${EMPLOYMENT_TYPES.map(words).join(", ")}.`);
  return kinds.length ? [...new Set(kinds)].sort() : null;
}

const amount = (check) => (text, input, job) => {
  if (input.validity.badInput || (text && !(text >= 0.01 && text < 1e13))) refuse("must be a number above zero.");
  if (text) check(Number(text), job);
  return text ? Math.round(text * 100) / 100 : null;
};

const upper = (text) => text.toUpperCase();
const lower = (text) => text.toLowerCase();
const number = { type: "number", step: "any" };
const FIELDS = {
  title: { label: "Title" },
  organization: { label: "Employer" },
  location: { label: "Place" },
  country_code: { label: "Country code", parse: code("region", /^[a-z]{2}$/i, upper, "DE or US") },
  remote: { label: "Remote", labels: REMOTE },
  employment_type: { label: "Employment type", parse: employmentTypes, show: (kinds) => kinds.map(words).join(", ") },
  salary: { label: "Pay, as written" },
  salary_period: { label: "Paid per", labels: PERIODS },
  salary_min: { label: "Lowest pay", ...number, parse: amount((low, job) => low > (job.salary_max ?? low) && refuse("can't be above the highest.")) },
  salary_max: { label: "Highest pay", ...number, parse: amount((high, job) => high < job.salary_min && refuse("can't be below the lowest.")) },
  salary_currency: { label: "Currency", parse: code("currency", /^[a-z]{3}$/i, upper, "EUR or USD") },
  workload: { label: "Workload" },
  posted_at: { label: "Published", isDate: true, show: (date) => date.slice(0, 10) },
  valid_through: { label: "Closes", isDate: true, show: (date) => date.slice(0, 10) },
  language: { label: "Language code", parse: code("language", /^[a-z]{2,3}$/i, lower, "en or de") },
  description: { label: "Description", tag: "textarea", parse: (text) => (text.length > MAX_TEXT ? refuse("is too long.") : text || null) },
};

export function Facts({ job, ad }) {
  const parseLink = (text) => text && (isLink(asLink(text)) ? asLink(text) : refuse("must be a web address."));
  return html`
    ${job.url
      ? html`<p class="muted">Values follow the ad as it changes. Type over one to make it yours; only this workspace sees that.</p>`
      : html`<${Field} label="Link to the ad" placeholder="If you find one" whenLeft parse=${parseLink} onSave=${(url) => setValue(job.id, "url", url)} />`}
    <div class="facts">${Object.keys(FIELDS).map((name) => html`<${Fact} name=${name} job=${job} inherited=${ad[name]} />`)}</div>
  `;
}

function Fact({ name, job, inherited }) {
  const { label, labels, isDate, parse = line, show = String, ...attributes } = FIELDS[name];
  const ours = job.overridden.includes(name);
  const value = ours ? job[name] : inherited;
  const save = (typed) => setField(job.id, name, typed, inherited);
  let control = html`<${Field} label=${label} value=${value} show=${show} parse=${(text, input) => parse(text, input, job)} onSave=${save} ...${attributes} />`;
  if (isDate) control = html`<${DateField} label=${label} value=${value} onSave=${save} />`;
  if (labels) control = html`<${Labelled} label=${label}><${Menu} labels=${{ "": "", ...labels }} value=${value} onSave=${save} /><//>`;
  const yours = html`
    <b>Yours.</b><span>The ad says ${inherited == null ? "nothing" : (labels?.[inherited] ?? show(inherited))}</span>
    ${mayEdit.value && html`<button class="quiet" aria-label="Reset ${label}" onClick=${() => save(inherited ?? null)}>Reset</button>`}
  `;
  return html`<div class="fact ${ours && job.url ? "ours" : ""}" data-field=${name}>
    ${control}${job.url && html`<p class="origin">${ours ? yours : inherited != null && "From the ad"}</p>`}
  </div>`;
}
