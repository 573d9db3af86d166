// Texts that several people can type in at once: CodeMirror, bound to a Y.Text by y-codemirror.

import { mayEdit } from "../data/connection.js";
import { afterPeers, asText, textWithin } from "../data/document.js";
import { noteTyping } from "../data/unsent.js";
import {
  EditorState, EditorView, html, keymap, placeholder as placeholderText, standardKeymap, useEffect, useLayoutEffect, useRef,
  useState, Y, yCollab, ySyncAnnotation, yUndoManagerKeymap,
} from "../vendor/libraries.js";
import { toast } from "./dialogs.js";

const MAX_LENGTH = 200_000;
const NONCE = document.querySelector("script[nonce]").nonce;
const isTyped = (transaction) => transaction.docChanged && !transaction.annotation(ySyncAnnotation);

export function Editor({ text, label, hideLabel, placeholder = "", lines = 3 }) {
  const parent = useRef(null);
  const editable = mayEdit.value;
  useLayoutEffect(() => {
    const extensions = [
      EditorState.lineSeparator.of("\n"), // CodeMirror would count "\r\n" as one, and so lose step with Yjs.
      EditorView.clipboardInputFilter.of((pasted) => pasted.replace(/\r\n?/g, "\n")),
      EditorState.changeFilter.of(fitsTheLimit),
      EditorState.readOnly.of(!editable),
      EditorView.cspNonce.of(NONCE),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": label, spellcheck: "true", autocapitalize: "sentences", dir: "auto" }),
      placeholderText(editable ? placeholder : ""),
      keymap.of([{ key: "Enter", run: breakLine, shift: breakLine }, ...yUndoManagerKeymap, ...standardKeymap]),
      yCollab(text, null),
    ];
    function dispatchTransactions(transactions, view) {
      // If a peer goes on with a sentence while we start a line at its end, our line must go below theirs.
      if (transactions.some(startsALine)) afterPeers(() => view.update(transactions));
      else view.update(transactions);
      if (transactions.some(isTyped)) noteTyping(text, view.state.doc);
    }
    const view = new EditorView({ doc: text.toString(), extensions, dispatchTransactions, parent: parent.current });
    return () => view.destroy();
  }, [text, editable]);
  const focus = () => parent.current.querySelector(".cm-content").focus();
  return html`<div class="field">
    ${!hideLabel && html`<span onClick=${focus}>${label}</span>`}
    <div class="editor" ref=${parent} style=${{ "--lines": lines }} />
  </div>`;
}

/** An editor for the text under a key of a Map. Another client may have left the key out, or put a string there. */
export function EditorWithin({ map, name, ...properties }) {
  const [, redraw] = useState(null);
  const held = map.get(name);
  useEffect(() => {
    const onChange = ({ keysChanged }) => keysChanged.has(name) && redraw({});
    map.observe(onChange);
    if (mayEdit.value) textWithin(map, name);
    return () => map.unobserve(onChange);
  }, [map, held]);
  if (held instanceof Y.Text) return html`<${Editor} text=${held} ...${properties} />`;
  return html`<div class="field"><span>${properties.label}</span><p>${asText(held)}</p></div>`;
}

function breakLine(view) {
  if (!view.state.readOnly) view.dispatch(view.state.replaceSelection("\n"), { scrollIntoView: true, userEvent: "input" });
  return true;
}

function startsALine(transaction) {
  let starts = false;
  if (isTyped(transaction)) transaction.changes.iterChanges((...change) => (starts ||= change.at(-1).sliceString(0, 1) === "\n"));
  return starts;
}

function fitsTheLimit(transaction) {
  const { length, newLength } = transaction.changes;
  if (!isTyped(transaction) || newLength <= Math.max(length, MAX_LENGTH)) return true;
  toast(`A text holds up to ${MAX_LENGTH.toLocaleString("en")} characters, so that was not added.`);
  return false;
}
