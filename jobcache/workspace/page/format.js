// How a job's values read.

import { h } from "./dom.js";

export const STATUSES = {
  saved: "Saved", applied: "Applied", interview: "Interview", offer: "Offer", rejected: "Rejected", archived: "Archived",
};
export const REACHED = { ...STATUSES, interview: "Invited", offer: "Offered" };
export const REMOTE = { onsite: "On-site", hybrid: "Hybrid", remote: "Remote" };

const DAY_MS = 86_400_000;
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

export const titleOf = (job) => job.title ?? job.url.replace(/^https?:\/\/(www\.)?/, "");
export const placeOf = (job) => job.location ?? [job.locality, job.country_code].filter(Boolean).join(", ");
export const byline = (job) => [job.organization, placeOf(job)].filter(Boolean).join(" · ");
export const words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
export const languageName = (code) => new Intl.DisplayNames("en", { type: "language" }).of(code);

export function daysUntil(date) {
  return Math.round((new Date(`${date.slice(0, 10)}T00:00`) - new Date().setHours(0, 0, 0, 0)) / DAY_MS);
}

export const when = (date) => relative.format(daysUntil(date), "day");
export const dayOf = (date) => date && calendar.format(new Date(`${date.slice(0, 10)}T00:00`));
export const inPlay = (job) => !["rejected", "archived"].includes(job.status);

export function payOf(job) {
  const { salary_min: low, salary_max: high, salary_currency: currency, salary_period: period } = job;
  if (job.overridden?.includes("salary") || !(low || high)) return job.salary;
  const style = currency ? { style: "currency", currency } : {};
  const size = (low ?? high) >= 10_000 ? { notation: "compact", maximumFractionDigits: 1 } : {};
  const money = new Intl.NumberFormat("en", { ...style, ...size, trailingZeroDisplay: "stripIfInteger" }).format;
  let amount = low === high ? money(low) : `${money(low)}–${money(high)}`;
  if (!low || !high) amount = low ? `from ${money(low)}` : `up to ${money(high)}`;
  return period ? `${amount} / ${period}` : amount;
}

/** What is worth a glance: pay, where the work is done, and anything that needs action. */
export function chips(job) {
  const chip = (text, kind = "plain") => text && h(`span.chip.${kind}`, text);
  const closing = job.valid_through && job.status === "saved" ? daysUntil(job.valid_through) : -1;
  return h(
    "div.chips",
    chip(payOf(job), "good"),
    chip(REMOTE[job.remote]),
    job.ad_origin === "pending" && chip("Reading the ad…"),
    job.ad_origin === "failed" && !job.ad_status && chip("Couldn't read the ad", "warn"),
    ["closed", "expired"].includes(job.ad_status) && chip(`Ad ${job.ad_status}`, "bad"),
    job.ad_status === "open" && closing >= 0 && closing <= 7 && chip(`Closes ${when(job.valid_through)}`, "warn"),
    job.follow_up && inPlay(job) && chip(`Follow up ${when(job.follow_up)}`, daysUntil(job.follow_up) > 0 ? "plain" : "warn"),
  );
}

export function stars(rating) {
  return rating && h("span.stars", { role: "img", ariaLabel: `${rating} of 5 stars` }, "★".repeat(rating));
}

/** An employer's initial, in a colour of its own. */
export function avatar(job) {
  const name = job.organization ?? titleOf(job);
  const element = h("span.avatar", { ariaHidden: "true" }, [...name][0].toUpperCase());
  element.style.setProperty("--hue", [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0));
  return element;
}

/** Plain text as paragraphs, with its bullets as lists and Markdown's headings and bold as such. */
export function prose(text) {
  const blocks = [];
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const [, mark, words] = line.match(/^\s*(?:([-*•]|#{1,3})\s+)?([^]*)/);
    const rest = words.split(/\*\*([^*]+)\*\*/).map((part, index) => (index % 2 ? h("b", part) : part));
    if (!mark) blocks.push(h("p", rest));
    else if (mark[0] === "#") blocks.push(h(`h${mark.length}`, rest));
    else if (blocks.at(-1)?.tagName === "UL") blocks.at(-1).append(h("li", rest));
    else {
      const above = blocks.at(-1);
      if (above?.tagName === "P" && above.textContent.length < 60) above.className = "lead";
      blocks.push(h("ul", h("li", rest)));
    }
  }
  return h("div.prose", { dir: "auto" }, blocks);
}
