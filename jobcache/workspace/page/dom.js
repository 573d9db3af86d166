// Building elements. Strings only ever become text nodes, so an ad's text can't become markup.

/** h("a.card.big", {href, onclick}, ...children). Children that are null or false are left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const properties = rest[0]?.constructor === Object ? rest.shift() : {};
  fill(element, rest);
  for (const [name, value] of Object.entries(properties)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.includes("-")) element.setAttribute(name, value);
    else element[name] = value;
  }
  return element;
}

/** Replace an element's children. If one with a data-key had the focus, its successor gets it. */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const scrolled = element.querySelector(".scroller")?.scrollLeft;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused) element.querySelector(`[data-key="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  if (scrolled) element.querySelector(".scroller")?.scrollTo(scrolled, 0);
  return element;
}

/** Show these elements in order, moving as few as possible, so that typing in one is not disturbed. */
export function arrange(parent, elements) {
  for (const child of [...parent.children]) if (!elements.includes(child)) child.remove();
  elements.forEach((element, index) => {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  });
}

const ICONS = {
  jobs: "M3 8h18v12H3zM9 8V4h6v4M3 13h18",
  radar: "M21 12a9 9 0 1 1-4-7.5M16 12a4 4 0 1 1-2-3.5M12 12l8-7",
  quarry: "M6 3h9l4 4v14H6zM9 11h7M9 15h7",
  notes: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  share: "M10 14l4-4M9 9l-4 4a4 4 0 0 0 6 6l3-3M15 15l4-4a4 4 0 0 0-6-6l-3 3",
  devices: "M4 5h16v11H4zM2 20h20",
  close: "M6 6l12 12M18 6L6 18",
};

export function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = "true";
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

export const button = (label, onclick, properties = {}) => h("button", { type: "button", onclick, ...properties }, label);
export const labelled = (label, control) => h("label.field", h("span", label), control);
export const options = (labels) => Object.entries(labels).map(([value, label]) => h("option", { value }, label));
export const empty = (title, ...more) => h("div.empty", h("h2", title), more);

export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h(selector, { onsubmit }, children);
}

/** Buttons of which one is pressed. */
export function choices(label, labels, current, choose) {
  const one = ([value, text]) =>
    button(text, () => choose(value), { ariaPressed: String(value === current), "data-key": `${label} ${value}` });
  return h("div.choices", { role: "group", ariaLabel: label }, Object.entries(labels).map(one));
}

export function outLink(url, ...children) {
  const href = /^https?:\/\//.test(url) ? url : null;
  return h("a", { href, target: "_blank", rel: "noopener noreferrer" }, children);
}

export function toast(message) {
  document.querySelector(".toast")?.remove();
  const element = h("div.toast", { role: "status" });
  (document.querySelector("dialog[open]") ?? document.body).append(element);
  element.append(message);
  setTimeout(() => element.remove(), 2500 + 50 * message.length);
}

/** A small dialog that resolves to the label of the button that closed it, or to "" on Escape. */
export function ask(title, content, ...labels) {
  const { promise, resolve } = Promise.withResolvers();
  const answer = (label, index) => button(label, () => dialog.close(label), { className: index ? "primary" : null });
  const dialog = h(
    "dialog.card.question",
    { ariaLabel: title, onclose: () => resolve(dialog.returnValue) },
    h("div.stack", h("h2", title), content, h("div.row", labels.map(answer))),
  );
  document.body.appendChild(dialog).showModal();
  return promise.finally(() => dialog.remove());
}

export const confirmed = async (question, detail, verb) => (await ask(question, h("p", detail), "Cancel", verb)) === verb;

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export async function copy(field) {
  field.select();
  if (!navigator.clipboard) return toast("Press Ctrl+C to copy."); // browsers keep it from plain HTTP
  await navigator.clipboard.writeText(field.value);
  toast("Copied.");
}

let click;
addEventListener("pointerdown", () => (click ??= Promise.withResolvers()), true);
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => setTimeout(endClick), true);

function endClick() {
  click?.resolve();
  click = null;
}

/** Wait for this before redrawing: a button that is replaced between press and release is never clicked. */
export async function clickOver() {
  if (!click) return;
  const timer = setTimeout(endClick, 1500); // a menu may swallow the release
  await click.promise;
  clearTimeout(timer);
}

// Any action that fails says why. A request's failure is no fault in the page, so it stays off the console.
addEventListener("unhandledrejection", (event) => {
  toast(event.reason.message);
  if ("status" in event.reason) event.preventDefault();
});
