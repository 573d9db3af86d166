"""JSON as pages really hold it, read in one pass.

Templates leave comments, CDATA markers, raw line breaks, bad escapes, unescaped quotes and missing or
trailing commas; scripts add single quotes and bare keys; size limits cut the end off. Whatever stands
between values is skipped, so the only hard question is which quote ends a string: the one followed by
what may follow a string in that position.
"""

import json
import re
from typing import Any

MAX_DEPTH = 200

_DECODER = json.JSONDecoder(strict=False)
_TOKEN = re.compile(r"""[{}\[\]"']|//[^\n]*|/\*.*?(?:\*/|\Z)|<!\[CDATA\[|[\w@$.+-]+""", re.DOTALL)
_NEXT_KEY = r"""(?:"[^"\n]{0,80}+"|'[^'\n]{0,80}+')\s*+:"""
_AFTER_KEY = r"\s*+:"
_AFTER_ARGUMENT = r"\s*+\)"
_AFTER_ITEM = r"""\s*+(?:[,\]"']|/[/*]|\Z)"""
_AFTER_VALUE = (
    rf"""[\s,]*+(?:{_NEXT_KEY}|\}}\s*+(?:[,;)\]}}{{"/<-]|\Z)|//|/\*|"[^"\n]{{0,80}}+"?\Z|\Z)"""
    r"""|\s*+,\s*+[\w$]{1,80}+\s*+:\s*+(?:["'\[{\d!-]|true|false|null|undefined)"""
)
_STRING_ENDS = {
    (quote, after): re.compile(rf"\\.|({quote})(?={after})", re.DOTALL)
    for quote in "\"'"
    for after in (_AFTER_KEY, _AFTER_ARGUMENT, _AFTER_ITEM, _AFTER_VALUE)
}
_NO_VALUE = re.compile(r"\s*+(?::\s*+)?,")  # a template printed nothing after the key
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_NUMBER = re.compile(r"-?\d{1,18}(\.\d{1,18})?", re.ASCII)
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None, "undefined": None}


def loads(text: str) -> list[Any]:
    """Every object or array at the top level of a text."""
    try:
        return [_DECODER.decode(text)]
    except ValueError, RecursionError:
        pass
    values, position = [], 0
    while position < len(text):
        value, position = _repaired(text, position)
        if value:
            values.append(value)
    return values


def value_at(text: str, start: int) -> tuple[Any, int]:
    """The object, array or string that begins at `start` of a script, and where it ends."""
    try:
        return _DECODER.raw_decode(text, start)
    except ValueError, RecursionError:
        return _string(text, start + 1, _AFTER_ARGUMENT) if text[start] in "\"'" else _repaired(text, start)


def _repaired(text: str, position: int) -> tuple[Any, int]:
    stack: list[Any] = []
    key: str | None = None
    while match := _TOKEN.search(text, position):
        token, position = match[0], match.end()
        if token[0] in "/<" or not (stack or token in "{["):
            continue
        if token in "}]":
            closed, key = stack.pop(), None
            if not stack:
                return closed, position
            continue
        in_object = bool(stack) and isinstance(stack[-1], dict)
        value: Any
        if token in "{[":
            value = {} if token == "{" else []
        elif token in "\"'":
            after = (_AFTER_KEY if key is None else _AFTER_VALUE) if in_object else _AFTER_ITEM
            value, position = _string(text, position, after)
        else:
            value = token if in_object and key is None else _literal(token)
        if key is not None:
            stack[-1][key], key = value, None
        elif in_object:
            key = value if isinstance(value, str) and not _NO_VALUE.match(text, position) else None
        elif stack:
            stack[-1].append(value)
        if token in "{[":
            if len(stack) == MAX_DEPTH:
                break
            stack.append(value)
    return (stack[0] if stack else None), len(text)


def _string(text: str, start: int, after: str) -> tuple[str, int]:
    ends = _STRING_ENDS[text[start - 1], after].finditer(text, start)
    end = next((match.start() for match in ends if match[1]), len(text))
    value = _ESCAPE.sub(_unescaped, text[start:end])
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "ignore"), end + 1


def _unescaped(match: re.Match[str]) -> str:
    return _CONTROLS.get(match[3], match[3]) if match[3] else chr(int(match[1] or match[2], 16))


def _literal(token: str) -> Any:
    if number := _NUMBER.fullmatch(token):
        return float(token) if number[1] else int(token)
    return _CONSTANTS.get(token.lower(), token)
