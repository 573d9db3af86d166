// A job's fields. Each says whether it comes from the ad or is our own, and ours can be taken back.

import { button, fill, h, labelled, options } from "./dom.js";
import { REMOTE, words } from "./format.js";
import { liveValue } from "./inputs.js";
import { mayEdit } from "./live.js";

const select = (labels) => () => h("select", options({ "": "", ...labels }));
const named = (...values) => Object.fromEntries(values.map((value) => [value, words(value)]));
const input = (type) => () => h("input", { type, step: "any" });

const FIELDS = {
  title: ["Title"],
  organization: ["Employer"],
  location: ["Place"],
  country_code: ["Country code"],
  remote: ["Remote", select(REMOTE)],
  employment_type: ["Employment type"],
  salary: ["Pay, as written"],
  salary_min: ["Lowest pay", input("number")],
  salary_max: ["Highest pay", input("number")],
  salary_currency: ["Currency"],
  salary_period: ["Paid per", select(named("hour", "day", "week", "month", "year"))],
  workload: ["Workload"],
  language: ["Language code"],
  posted_at: ["Published", input("date")],
  valid_through: ["Closes", input("date")],
  description: ["Description", () => h("textarea", { rows: 6 })],
};

export function factsPanel(save) {
  const facts = Object.entries(FIELDS).map(([name, [label, make = input("text")]]) => fact(name, label, make(), save));
  const intro = "Values follow the ad as it changes. Type over one to make it yours; only this workspace sees that.";
  return {
    element: h("div.stack", h("p.muted", intro), h("div.facts", facts.map((each) => each.element))),
    show: (job) => facts.forEach((each) => each.show(job)),
  };
}

function fact(name, label, control, save) {
  const shown = (value) => {
    if (Array.isArray(value)) return value.map(words).join(", ");
    return control.type === "date" ? value?.slice(0, 10) : value?.toString();
  };
  const parsed = (text) => {
    if (name === "employment_type") return text.toLowerCase().split(",").map((kind) => kind.trim().replace(/[ -]/, "_")).filter(Boolean);
    return control.type === "number" && text ? Number(text) : text || null;
  };
  liveValue(control, (text) => save({ [name]: parsed(text) }));
  const origin = h("p.origin");
  const element = h("div.fact", { "data-field": name }, labelled(label, control), origin);

  function show(job) {
    const ours = job.overridden.includes(name);
    control.show(shown(job[name]));
    element.classList.toggle("ours", ours);
    if (!ours) return fill(origin, job[name] != null && "From the ad");
    const reset = () => save({ [name]: job.inherited[name] });
    fill(
      origin,
      h("b", "Yours."),
      h("span", `The ad says ${shown(job.inherited[name]) ?? "nothing"}`),
      mayEdit() && button("Reset", reset, { className: "quiet", ariaLabel: `Reset ${label}`, "data-key": name }),
    );
  }
  return { element, show };
}
