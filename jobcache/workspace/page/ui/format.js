// How a job's values read.

import { inPlay, STATUSES } from "../data/jobs.js";
import { daysUntil } from "../data/today.js";
import { html } from "../vendor/libraries.js";

export const REACHED = { ...STATUSES, interview: "Invited", offer: "Offered" };
export const REMOTE = { onsite: "On-site", hybrid: "Hybrid", remote: "Remote" };

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const languageNames = new Intl.DisplayNames("en", { type: "language" });
const moneyFormats = new Map(); // Making one takes longer than drawing a card.

export const hostOf = (job) => (job.url ? new URL(job.url).host : "");
export const titleOf = (job) => job.title || job.url.replace(/^https?:\/\/(www\.)?/, "") || "Untitled job";
export const placeOf = (job) => job.location ?? [job.locality, job.country_code].filter(Boolean).join(", ");
export const byline = (job) => [job.organization, placeOf(job)].filter(Boolean).join(" · ");
export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
export const languageName = (code) => languageNames.of(code);
export const when = (date) => relative.format(daysUntil(date), "day");
export const dayOf = (date) => date && calendar.format(Date.parse(date.slice(0, 10)));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function moneyFormat(currency, compact) {
  const name = `${currency} ${compact}`;
  if (!moneyFormats.has(name)) {
    const style = { ...(currency && { style: "currency", currency }), ...(compact && { notation: "compact", maximumFractionDigits: 1 }) };
    moneyFormats.set(name, new Intl.NumberFormat("en", { ...style, trailingZeroDisplay: "stripIfInteger" }).format);
  }
  return moneyFormats.get(name);
}

/** Pay that the user typed replaces the ad's numbers, as in workspace/jobs/pay.py. */
export function payOf(job) {
  const { salary_currency: currency, salary_period: period, overridden = [] } = job;
  let { salary_min: low, salary_max: high } = job;
  // The ad's figure may have moved past the user's own, which then stands alone.
  if (high && low > high) [low, high] = overridden.includes("salary_min") ? [low, null] : [null, high];
  const typed = overridden.includes("salary") && !overridden.includes("salary_min") && !overridden.includes("salary_max");
  if (typed || !(low || high)) return job.salary;
  const money = moneyFormat(currency, (low ?? high) >= 10_000);
  let amount = low === high ? money(low) : `${money(low)}–${money(high)}`;
  if (!low || !high) amount = low ? `from ${money(low)}` : `up to ${money(high)}`;
  return period ? `${amount} / ${period}` : amount;
}

/** Why the ad can no longer be answered, if so. */
export function endOf(job) {
  if (job.origin === "withdrawn") return "withdrawn";
  if (job.closed) return "closed";
  return job.valid_through && daysUntil(job.valid_through) < 0 ? "expired" : null;
}

/** What is worth a glance: pay, where the work is done, and anything that needs action. */
export function Chips({ job }) {
  const chip = (text, kind = "") => text && html`<span class="chip ${kind}">${text}</span>`;
  const end = endOf(job);
  const closesSoon = !end && job.status === "saved" && job.valid_through && daysUntil(job.valid_through) <= 7;
  return html`<div class="chips">
    ${chip(payOf(job), "good")}
    ${chip(REMOTE[job.remote])}
    ${job.origin === "pending" && chip("Reading the ad…")}
    ${job.origin === "failed" && !end && chip("Couldn't read the ad", "warn")}
    ${end && chip(`Ad ${end}`, "bad")}
    ${closesSoon && chip(`Closes ${when(job.valid_through)}`, "warn")}
    ${job.follow_up && inPlay(job) && chip(`Follow up ${when(job.follow_up)}`, daysUntil(job.follow_up) > 0 ? "" : "warn")}
  </div>`;
}

export const Stars = ({ rating }) =>
  rating && html`<span class="stars" role="img" aria-label="${rating} of 5 stars">${"★".repeat(rating)}</span>`;

/** An employer's initial, in a colour of its own. */
export function Avatar({ job }) {
  const letters = [...(job.organization || titleOf(job))];
  const hue = letters.reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  return html`<span class="avatar" aria-hidden="true" style=${{ "--hue": hue }}>${letters[0].toUpperCase()}</span>`;
}
