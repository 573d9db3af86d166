// A CV or letter as others get it: printed, or as a file that any browser or word processor opens.

import { download } from "../ui/basics.js";
import { titleOf } from "../ui/format.js";
import { Markdown } from "../ui/prose.js";
import { html, render } from "../vendor/libraries.js";

const STYLE = "body { max-width: 42em; margin: 2em auto; padding: 0 1em; font: 11pt/1.5 system-ui, sans-serif; }";

export function fileName(label, job) {
  const name = [label, titleOf(job), job.organization].filter(Boolean).join(" - ");
  return name.replace(/[\\/:*?"<>|\s]+/g, " ").slice(0, 120).trim();
}

function paperOf(text) {
  const paper = Object.assign(document.createElement("div"), { className: "paper" });
  render(html`<${Markdown} text=${text} />`, paper);
  return paper;
}

export function downloadPaper(title, text) {
  const heading = Object.assign(document.createElement("title"), { textContent: title });
  const page = `<!doctype html><meta charset="utf-8">${heading.outerHTML}<style>${STYLE}</style>${paperOf(text).outerHTML}`;
  download(`${title}.html`, new Blob([page], { type: "text/html" }));
}

export function printPaper(title, text) {
  const paper = document.body.appendChild(paperOf(text));
  const before = { address: location.href, title: document.title };
  // Browsers print the address in the margin, and this one holds the key. A CV goes to strangers.
  history.replaceState(null, "", location.pathname);
  document.title = title; // A PDF is named after it.
  function restore() {
    paper.remove();
    history.replaceState(null, "", before.address);
    document.title = before.title;
  }
  addEventListener("afterprint", restore, { once: true });
  print();
}
