// Small parts that every view uses. Preact makes each string a text node, so an ad's text can't become markup.

import { html } from "../vendor/libraries.js";

const ICONS = {
  jobs: "M3 8h18v12H3zM9 8V4h6v4M3 13h18",
  radar: "M21 12a9 9 0 1 1-4-7.5M16 12a4 4 0 1 1-2-3.5M12 12l8-7",
  quarry: "M6 3h9l4 4v14H6zM9 11h7M9 15h7",
  notes: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  share: "M10 14l4-4M9 9l-4 4a4 4 0 0 0 6 6l3-3M15 15l4-4a4 4 0 0 0-6-6l-3 3",
  devices: "M4 5h16v11H4zM2 20h20",
  close: "M6 6l12 12M18 6L6 18",
  open: "M7 10l5 5 5-5",
};

export const Icon = ({ name }) => html`<svg viewBox="0 0 24 24" aria-hidden="true"><path d=${ICONS[name]} /></svg>`;
export const Empty = ({ title, children }) => html`<div class="empty"><h2>${title}</h2>${children}</div>`;
export const Labelled = ({ label, children }) => html`<label class="field"><span>${label}</span>${children}</label>`;
export const Heading = ({ title, children }) => html`<div><h1>${title}</h1><p class="muted">${children}</p></div>`;
export const options = (labels) => Object.entries(labels).map(([value, label]) => html`<option value=${value}>${label}</option>`);

/** `onSubmit` gets the named inputs' values, trimmed, and the form. */
export function Form({ onSubmit, children, ...attributes }) {
  function submit(event) {
    event.preventDefault();
    const values = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    onSubmit(Object.fromEntries(values), event.target);
  }
  return html`<form autocomplete="off" onSubmit=${submit} ...${attributes}>${children}</form>`;
}

/** Buttons of which one is pressed. */
export function Choices({ label, labels, current, onChoose }) {
  const one = ([value, text]) =>
    html`<button type="button" data-choice=${value} aria-pressed=${value === current} onClick=${() => onChoose(value)}>${text}</button>`;
  return html`<div class="choices" role="group" aria-label=${label}>${Object.entries(labels).map(one)}</div>`;
}

export function OutLink({ url, children, ...attributes }) {
  const href = /^(https?:\/\/|mailto:|tel:)/i.test(url) ? url : null;
  return html`<a href=${href} target="_blank" rel="noopener noreferrer" ...${attributes}>${children}</a>`;
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
