// The day where the user is. It is a signal, so a page that stays open overnight draws itself again.

import { signal } from "../vendor/libraries.js";

const DAY_MS = 86_400_000;

export function localDay() {
  const now = new Date();
  return new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

export const today = signal(localDay());
export const daysUntil = (date) => (Date.parse(date.slice(0, 10)) - Date.parse(today.value)) / DAY_MS;
export const isDay = (value) => typeof value === "string" && /^\d{4}-\d\d-\d\d/.test(value) && Date.parse(value.slice(0, 10)) > -Infinity;

const tick = () => (today.value = localDay());
setInterval(tick, 30_000);
document.addEventListener("visibilitychange", tick);
