"""A place in a source's answer: its value, and the path that is that value's evidence."""

import math
from collections.abc import Iterator
from html import escape
from typing import Any, Literal, NamedTuple

from jobcache.contract import Method


class Evidence(NamedTuple):
    """Where a value stands: a JSON path, a selector, or a range of another field's text."""

    kind: Literal["json", "html", "text-range"]
    locator: str | None = None
    quote: str | None = None
    start: int | None = None
    end: int | None = None
    method: Method | None = None


class Node:
    """A step into a missing or misshapen key gives an empty Node, so one odd key never loses an ad.

    >>> job = Node({"places": [{"city": " Graz "}]})
    >>> job["places.0.city"].text, job["places.0.city"].path, bool(job["pay.min"])
    ('Graz', '$.places[0].city', False)
    """

    __slots__ = ("path", "value")

    def __init__(self, value: Any, path: str = "$") -> None:
        self.value = value
        self.path = path  # a JSON path; in XML, an XPath

    def __repr__(self) -> str:
        return f"Node({self.path}: {self.value!r:.200})"

    def __bool__(self) -> bool:
        return bool(self.value) and not (isinstance(self.value, str) and self.value.isspace())

    def __getitem__(self, keys: str) -> Node:
        """Follow keys and positions joined by dots. Of `a|b`, the first that holds something."""
        if keys.isidentifier() and type(self.value) is dict:  # by far the commonest case
            return Node(self.value.get(keys), f"{self.path}{'.' if self.path[0] == '$' else '/'}{keys}")
        if "|" in keys:
            choices = [self[choice] for choice in keys.split("|")]
            return next(filter(None, choices), choices[0])
        value, path = self.value, self.path
        step = "." if path[0] == "$" else "/"
        for key in keys.split(".") if keys else ():
            if key.isdecimal():
                items = value if isinstance(value, list) else [value]
                value, path = (items[int(key)] if int(key) < len(items) else None), _nth(path, int(key))
            else:
                value, path = (value.get(key) if isinstance(value, dict) else None), path + step + key
        return Node(value, path)

    def __iter__(self) -> Iterator[Node]:
        """A list's items. XML can't tell one item from a list of one, so a lone value counts as such."""
        if isinstance(self.value, list):
            return (Node(item, _nth(self.path, index)) for index, item in enumerate(self.value))
        return iter([self] if self.value else [])

    def joined(self, *keys: str) -> Node:
        """The texts of several keys as one, such as the parts of a place."""
        return Node(", ".join(filter(None, (self[key].text for key in keys))), self.path)

    def holding(self, value: Any) -> Node:
        """Another value with the same evidence, such as a part of this one."""
        return Node(value, self.path)

    @property
    def plain(self) -> Any:
        """The value; of an XML element with attributes, its text."""
        return self.value.get("#text", self.value) if isinstance(self.value, dict) else self.value

    @property
    def text(self) -> str:
        """The text or number, trimmed, and without half emoji. Anything else is ''."""
        value = self.plain
        text = str(value) if type(value) in (str, int, float) else ""
        return (text if text.isascii() else text.encode(errors="ignore").decode()).strip()

    @property
    def is_true(self) -> bool:
        """Whether it is a flag that is set, however the source spells that."""
        return self.plain is True or self.text.lower() in ("true", "yes", "1")

    @property
    def number(self) -> float:
        """The number, even if written as text. Anything else is 0."""
        try:
            return number if math.isfinite(number := float(self.text)) else 0
        except ValueError:
            return 0


def _nth(path: str, index: int) -> str:
    return f"{path}[{index if path[0] == '$' else index + 1}]"


def by_name(pairs: Node, name: str, value: str) -> Node:
    """A list of name and value pairs, as one object.

    >>> by_name(Node([{"key": "town", "text": "Graz"}]), "key", "text")["town"].text
    'Graz'
    """
    return pairs.holding({pair[name].text: pair[value].plain for pair in pairs})


def section(heading: str, body: str) -> str:
    """One part of a description, as HTML. A heading over nothing is left out."""
    return (
        f"<h3>{escape(heading)}</h3><div>{body}</div>" if heading and body else body and f"<div>{body}</div>"
    )
