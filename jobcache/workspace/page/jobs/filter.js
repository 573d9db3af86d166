// Filtering jobs by words, whatever their case and accents.

import { endOf, hostOf, placeOf, REMOTE, titleOf } from "../ui/format.js";

// Unicode doesn't take these letters apart, and German can be typed without its umlauts.
const PLAIN = { ß: "ss", ø: "o", æ: "ae", œ: "oe", ł: "l", đ: "d", ı: "i" };
const SPELLED_OUT = { ä: "ae", ö: "oe", ü: "ue" };

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[ßøæœłđı]/g, (letter) => PLAIN[letter]);
const texts = new WeakMap(); // A job's object is replaced whenever it changes.

function textOf(job) {
  if (!texts.has(job)) {
    const values = [titleOf(job), job.organization, placeOf(job), hostOf(job), job.remote, REMOTE[job.remote], job.status, endOf(job)];
    const text = [...values, ...Object.values(job.custom_columns)].join(" ").toLowerCase();
    texts.set(job, fold(`${text} ${text.replace(/[äöü]/g, (letter) => SPELLED_OUT[letter])}`));
  }
  return texts.get(job);
}

export function matching(jobs, filter) {
  const wanted = fold(filter.toLowerCase()).split(/\s+/).filter(Boolean);
  return wanted.length ? jobs.filter((job) => wanted.every((word) => textOf(job).includes(word))) : jobs;
}
