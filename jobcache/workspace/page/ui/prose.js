// Long texts: an ad's plain text, and the Markdown of a CV. Neither is ever parsed as HTML.

import { html, Lexer } from "../vendor/libraries.js";
import { OutLink } from "./basics.js";

const BULLET = /^\s*[-*•]\s+/;

/** An ad's text as paragraphs, with its bullets as lists. A short line above a list is its heading. */
export function Prose({ text }) {
  const blocks = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    if (!BULLET.test(line)) blocks.push(line);
    else if (Array.isArray(blocks.at(-1))) blocks.at(-1).push(line);
    else blocks.push([line]);
  }
  function block(lines, index) {
    if (Array.isArray(lines)) return html`<ul>${lines.map((line) => html`<li>${line.replace(BULLET, "")}</li>`)}</ul>`;
    return html`<p class=${lines.length < 60 && Array.isArray(blocks[index + 1]) ? "lead" : null}>${lines}</p>`;
  }
  return html`<div class="prose" dir="auto">${blocks.map(block)}</div>`;
}

/** Each line break is kept, as in a postal address. */
export const Markdown = ({ text }) => html`<div class="prose" dir="auto">${nodes(Lexer.lex(text, { gfm: true, breaks: true }))}</div>`;

const TAGS = { paragraph: "p", strong: "strong", em: "em", del: "del", blockquote: "blockquote", list_item: "li" };
const nodes = (tokens) => tokens.map(node);

function node(token) {
  // A lone line such as "12. Januar 2027" is a letter's date, and no list.
  if (token.ordered && token.items.length === 1 && !token.raw.trim().includes("\n")) return html`<p>${token.start}. ${nodes(token.items[0].tokens)}</p>`;
  const inner = token.tokens ? nodes(token.tokens) : token.text;
  const row = (tag) => (cells) => html`<tr>${cells.map((cell) => html`<${tag}>${nodes(cell.tokens)}<//>`)}</tr>`;
  switch (token.type) {
    case "heading": return html`<${`h${token.depth}`}>${inner}<//>`;
    case "list": return html`<${token.ordered ? "ol" : "ul"} start=${token.start || null}>${nodes(token.items)}<//>`;
    case "link": return html`<${OutLink} url=${token.href}>${inner}<//>`;
    case "table": return html`<table><thead>${row("th")(token.header)}</thead><tbody>${token.rows.map(row("td"))}</tbody></table>`;
    case "codespan": return html`<code>${inner}</code>`;
    case "code": return html`<pre>${inner}</pre>`;
    case "br": return html`<br />`;
    case "hr": return html`<hr />`;
    default: return TAGS[token.type] ? html`<${TAGS[token.type]}>${inner}<//>` : inner;
  }
}
