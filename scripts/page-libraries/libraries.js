// All that the page may import from its libraries. The rest is left out of the bundle.

import htm from "htm";
import { h } from "preact";
import { Doc, Map, Text } from "yjs";

export const html = htm.bind(h);
export const Y = { Doc, Map, Text };
export { standardKeymap } from "@codemirror/commands";
export { EditorState } from "@codemirror/state";
export { EditorView, keymap, placeholder } from "@codemirror/view";
export { batch, computed, effect, signal } from "@preact/signals";
export { readVarString, readVarUint } from "lib0/decoding";
export { encode, writeVarUint } from "lib0/encoding";
export { Lexer } from "marked";
export { render } from "preact";
export { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
export { yCollab, ySyncAnnotation, yUndoManagerKeymap } from "y-codemirror.next";
export { IndexeddbPersistence } from "y-indexeddb";
export { WebsocketProvider } from "y-websocket";
