"""The data that a page hands to its scripts. No script is run."""

import re
from collections.abc import Iterator
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from jobcache.kit.html import loose_json

MAX_VALUES = 20  # read from one script
MAX_OBJECTS = 50_000

_ASSIGNMENT = re.compile(
    r"""=\s{0,9}(?:JSON\.parse\(\s{0,9}(?=["'])|(?=(?:\[\s{0,40})?\{\s{0,40}["']?[\w@$]{1,60}["']?\s?:))"""
)
_NAME = re.compile(r"""[\w$.\[\]"']*""")
_FLIGHT = "self.__next_f.push("
_FLIGHT_ROW = re.compile(rb"([0-9a-f]{1,8}):(?:T([0-9a-f]{1,8}),)?")
_PROPS = ("data-page", "data-props", "data-react-props")


def app_state(tree: LexborHTMLParser) -> dict[str, Any]:
    """The JSON in scripts and data attributes, by the name that it has there."""
    state: dict[str, Any] = {}
    flight: list[str] = []
    for number, node in enumerate(tree.tags("script")):
        text, attributes = node.text(), node.attributes
        if not text or "ld" in (attributes.get("type") or ""):
            continue
        if "json" in (attributes.get("type") or ""):
            name = attributes.get("id") or f"script {number}"
            for value in loose_json.loads(text)[:1]:
                state[name] = _linked(value) if name == "__NUXT_DATA__" else value
        elif text.startswith(_FLIGHT):
            flight += [
                part for value in loose_json.loads(text[len(_FLIGHT) : -1]) for part in _strings(value)
            ]
        elif "escription" in text or ("= [" in text and "itle" in text):
            state.update(_assigned(text))
    if flight:
        state["self.__next_f"] = _flight_rows("".join(flight).encode(errors="ignore"))
    for node in tree.css(", ".join(f'[{name}^="{{"]' for name in _PROPS))[:MAX_VALUES]:
        for name in _PROPS:
            for value in loose_json.loads(node.attributes.get(name) or "")[:1]:
                state[f"[{name}] {len(state)}"] = value
    return state


def objects_in(value: Any) -> Iterator[dict[str, Any]]:
    """Every object in a value, outer ones first, and each once even where it is shared."""
    pending, seen = [value], {id(value)}
    for item in pending:
        if isinstance(item, dict):
            yield item
        elif not isinstance(item, list):
            continue
        for inner in item.values() if isinstance(item, dict) else item:
            if isinstance(inner, dict | list) and id(inner) not in seen and len(pending) < MAX_OBJECTS:
                seen.add(id(inner))
                pending.append(inner)


def _strings(value: Any) -> list[str]:
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def _assigned(script: str) -> Iterator[tuple[str, Any]]:
    position = 0
    for _ in range(MAX_VALUES):
        if not (match := _ASSIGNMENT.search(script, position)):
            return
        value, position = loose_json.value_at(script, match.end())
        if isinstance(value, str):
            value = next(iter(loose_json.loads(value)), None)
        before = script[max(0, match.start() - 80) : match.start()].rstrip()
        yield _NAME.findall(before[::-1])[0][::-1], value


def _linked(table: Any) -> Any:
    """Nuxt writes a flat table, in which objects and arrays hold the positions of their members."""
    if not isinstance(table, list) or not table:
        return table
    cells: list[Any] = [type(cell)() if isinstance(cell, dict | list) else cell for cell in table]

    def member(index: Any) -> Any:
        return cells[index] if type(index) is int and 0 <= index < len(cells) else None

    for cell, linked in zip(table, cells, strict=True):
        if isinstance(cell, dict):
            linked.update((key, member(index)) for key, index in cell.items())
        elif isinstance(cell, list):
            linked.extend(map(member, cell))
    return cells[0]


def _flight_rows(stream: bytes) -> list[Any]:
    """Next.js streams numbered rows of JSON. A long text has a row of its own, and is cited as `$1a`."""
    texts: dict[str, str] = {}
    rows: list[Any] = []
    position = 0
    while row := _FLIGHT_ROW.search(stream, position):
        if row[2]:
            position = row.end() + int(row[2], 16)
            texts["$" + row[1].decode()] = stream[row.end() : position].decode(errors="ignore")
        else:
            position = stream.find(b"\n", row.end()) + 1 or len(stream)
            rows += loose_json.loads(stream[row.end() : position].decode(errors="ignore"))
    for item in objects_in(rows):
        item.update(
            {key: texts[value] for key, value in item.items() if isinstance(value, str) and value in texts}
        )
        if isinstance(markup := item.get("__html"), str) and markup.startswith("{"):
            item["__html"] = loose_json.loads(markup)  # JSON-LD that the browser would have inserted
    return rows
