"""A fetched answer, and the ways to look into it: what it offers, selectors, and where a text stands."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode, SelectolaxError

from jobcache.contract import BadInput, Response, TaskFailure
from jobcache.contract.display import html_table
from jobcache.kit import Node, json_of, xml_of
from jobcache.kit.html import select
from jobcache.kit.html.document import Document
from jobcache.kit.text import html_to_text
from jobcache.lab.workbench.results import BAD, Origin, banner

MAX_ROWS = 40
MAX_DEPTH = 50
MIN_TEXT = 200  # characters; an ad has more
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*")
_TELLING_ATTRIBUTES = ("itemprop", "property", "name", "data-testid", "data-field")


@dataclass(frozen=True, repr=False)
class Table:
    """Rows that show as a table, in a notebook and in a terminal."""

    caption: str
    header: tuple[str, ...]
    rows: Sequence[tuple[object, ...]]

    def __repr__(self) -> str:
        lines = (" | ".join(f"{cell!s:.120}" for cell in row) for row in self.rows[:MAX_ROWS])
        return "\n".join([self.caption, *lines])

    def _repr_html_(self) -> str:
        return html_table(self.caption, self.header if self.rows else (), self.rows[:MAX_ROWS])


class Fetched:
    """A response to look into. Like a Document, it has `css`, `json_ld`, `app_state`, `links` and `text`."""

    def __init__(self, response: Response, origin: Origin) -> None:
        self.response, self.origin = response, origin
        self._offer = self._offered()

    @cached_property
    def document(self) -> Document:
        return Document.of(self.response)

    @cached_property
    def json(self) -> Node:
        """The body as an adapter gets it from `fetch_json`, whatever the status."""
        return json_of(replace(self.response, status=200))

    @cached_property
    def xml(self) -> Node:
        return xml_of(self.response)

    def select(self, selector: str) -> Table:
        """What a selector matches. Of an XPath, an attribute or `label=…`, the one value that it reads."""
        if not select.is_css(selector):
            found = select.select(self.document.tree.root, selector) if self.document.tree.root else None
            text = found and (html_to_text(found.value) if found.is_markup else found.value)
            return Table(
                f"{selector} matches{'' if found else ' nothing'}", ("text",), [(text,)] if found else []
            )
        try:
            nodes = self.document.css(selector)
        except SelectolaxError:
            raise BadInput(f"{selector!r} is not a CSS selector.") from None
        rows = [(node.tag, _attributes(node), " ".join(node.text().split())) for node in nodes[:MAX_ROWS]]
        return Table(f"{selector} matches {len(nodes):,}", ("tag", "attributes", "text"), rows)

    def find(self, text: str) -> Table:
        """Where a text stands, as a call that reads it: in HTML, JSON-LD, app state, JSON or XML."""
        wanted = " ".join(text.split()).casefold()
        rows = list(islice((row for row in self._places(wanted) if wanted in row[1].casefold()), MAX_ROWS))
        return Table(
            f"“{text}” is in:" if rows else f"“{text}” is nowhere in this answer.",
            ("read it with", "gives"),
            rows,
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in dir(self):
            raise AttributeError(f"A fetched page has no {name!r}. Display it to see what it has.")
        return getattr(self.document, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(Document), "html", "url", "fetched_at", "tree"})

    def __repr__(self) -> str:
        return f"{self.origin.text}\n{self._offer!r}"

    def _repr_html_(self) -> str:
        status = self.response.status
        refusal = banner(f"The source answered {status}.", BAD) if status != 200 else ""
        return self.origin.html + refusal + self._offer._repr_html_()

    @cached_property
    def _data(self) -> tuple[str, Node] | None:
        """The attribute that holds the answer as a Node, unless it is a web page."""
        kind = self.response.headers.get("content-type", "")
        is_xml = "html" not in kind and ("xml" in kind or b"<?xml" in self.response.body[:20])
        for name in ("json", "xml") if is_xml else ("json",):
            with suppress(TaskFailure):
                if isinstance((node := getattr(self, name)).value, dict | list):
                    return name, node
        return None

    def _offered(self) -> Table:
        response = self.response
        kind = response.headers.get("content-type", "").partition(";")[0] or "no content type"
        caption = f"{response.url} ({response.status}, {kind}, {len(response.body):,} bytes)"
        if self._data:
            name, node = self._data
            leaves = islice(_leaves(node.value, first_only=True), MAX_ROWS)
            return Table(caption, ("code", "gives"), [(f'.{name}["{path}"]', text) for path, text in leaves])
        try:
            page = self.document
        except TaskFailure as failure:
            return Table(caption, ("code", "gives"), [(".response.body", str(failure))])
        rows = [
            (".title", page.title),
            (".job_postings", _listed([found.data.get("title") for found in page.job_postings])),
            (".json_ld", _listed([item.get("@type") for item in page.json_ld])),
            (".app_state", _listed(list(page.app_state))),
            (".meta", _listed(list(page.meta))),
            (".feed_links", _listed(page.feed_links)),
            (".links", _listed(page.links)),
            (".text", page.text or "none"),
        ]
        if len(page.text) < MIN_TEXT and not (page.json_ld or page.app_state) and page.css_first("script"):
            rows.append((".html", page.html))
            caption += (
                ". A script draws this page. Find its data in a browser's HAR export, with bench.requests."
            )
        return Table(caption, ("code", "gives"), rows)

    def _places(self, wanted: str) -> Iterator[tuple[str, str]]:
        if self._data:
            yield from ((f'ad.take(answer, …="{path}")', text) for path, text in _leaves(self._data[1].value))
            return
        page = self.document
        for name, data in (("json_ld", page.json_ld), ("app_state", page.app_state)):
            yield from ((f'ad.take(Node(page.{name}), …="{path}")', text) for path, text in _leaves(data))
        yield from self._labelled(wanted)
        for node in page.css(":not(script, style)"):
            own = " ".join(node.text(deep=False).split())
            if wanted in own.casefold():
                yield self._call(node), " ".join(node.text().split())
            for name, value in node.attributes.items():
                if value and name != "class" and wanted in value.casefold():
                    yield self._call(node, f" @{name}"), value

    def _labelled(self, wanted: str) -> Iterator[tuple[str, str]]:
        """A label still finds its value after the page gains a row, so these come before the selectors."""
        root = self.document.tree.root
        for label, text in select.labels_in(root) if root else ():
            if (
                select.is_marked_as_label(text)
                and wanted in html_to_text(select.value_beside(text)).casefold()
            ):
                found = root and select.select(root, f"label={label}")
                yield f'ad.select(page, …="label={label}")', html_to_text(found.value) if found else ""

    def _call(self, node: LexborNode, attribute: str = "") -> str:
        """A call that reads this node. It never counts positions, which shift when the page gains a row."""
        selector, step = _step(node), node
        while not ((first := self.document.css_first(selector)) and first.mem_id == node.mem_id):
            if not step.parent or step.parent.tag == "-document":
                return f'# One of several "{_step(node)}": use its label, or rows_in(page, …) for a list'
            step = step.parent
            selector = f"{_step(step)} > {selector}"
        return f'ad.select(page, …="{selector}{attribute}")'


def _step(node: LexborNode) -> str:
    tag, attributes = (node.tag or "*").replace(":", r"\:"), node.attributes
    if _PLAIN_NAME.fullmatch(attributes.get("id") or ""):
        return f"{tag}#{attributes['id']}"
    for name in _TELLING_ATTRIBUTES:
        if re.fullmatch(r"[\w:. -]+", attributes.get(name) or ""):
            return f"{tag}[{name}='{attributes[name]}']"
    classes = filter(_PLAIN_NAME.fullmatch, (attributes.get("class") or "").split())
    return ".".join([tag, *islice(classes, 2)])


def _leaves(value: Any, path: str = "", *, first_only: bool = False) -> Iterator[tuple[str, str]]:
    """Each plain value with its path in a Node. `first_only` lets a list's first item stand for all."""
    if isinstance(value, list) and first_only and len(value) > 1:
        yield path, f"a list of {len(value):,}"
        value = value[:1]
    if isinstance(value, dict | list):
        if path.count(".") >= MAX_DEPTH:
            return
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{path}.{key}" if path else str(key), first_only=first_only)
    elif value != "" or not path.endswith("#text"):
        yield path, str(value)


def _attributes(node: LexborNode) -> str:
    return " ".join(f'{name}="{value or ""}"' for name, value in node.attributes.items())


def _listed(items: Sequence[object]) -> str:
    shown = ", ".join(map(str, items[:3])) or "none"
    return f"{shown} and {len(items) - 3:,} more" if len(items) > 3 else shown
