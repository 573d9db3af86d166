"""Finding one value in a page, or in one row of it: by CSS, by XPath, or beside its label."""

import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import lru_cache
from html import escape
from itertools import islice
from typing import Any, NamedTuple

from selectolax.lexbor import LexborNode, SelectolaxError

from jobcache.contract import BadInput

MAX_LABEL_LENGTH = 40

# While an author tries an adapter, this holds whether each field's selector has matched anything.
matches: ContextVar[dict[tuple[str, str], bool] | None] = ContextVar("matches", default=None)

_XPATH = re.compile(r"\.{0,2}/|\(|[\w-]+\(\.?/")
_LABEL = re.compile(rf"\s*([^:：\n]{{2,{MAX_LABEL_LENGTH}}}?)\s*(?:[:：](.*))?", re.DOTALL)
_NOT_CONTENT = frozenset(("a", "button", "footer", "nav", "option", "script", "style", "title"))
_LABEL_TAGS = frozenset(("b", "dt", "label", "strong", "th"))
_INLINE = frozenset(("-text", "a", "b", "em", "font", "i", "label", "span", "strong", "time", "u"))


class Found(NamedTuple):
    """What a selector matched: an element's inner HTML, or an attribute's text."""

    value: str
    is_markup: bool = True


def select(root: LexborNode, selector: str) -> Found | None:
    """The first match below `root`.

    >>> from selectolax.lexbor import LexborHTMLParser
    >>> root = LexborHTMLParser('<dl><dt>Town:</dt><dd><a href="/graz">Graz</a></dd></dl>').root
    >>> [select(root, selector).value for selector in ("dd a", "a @href", "//a/@href")]
    ['Graz', '/graz', '/graz']
    >>> select(root, "label=City|Town").value
    '<a href="/graz">Graz</a>'
    """
    if selector.startswith("label="):
        wanted = {label_key(label) for label in selector.removeprefix("label=").split("|")}
        values = (value_beside(text) for label, text in labels_in(root) if label_key(label) in wanted)
        return next((Found(value) for value in values if value), None)
    if _XPATH.match(selector):
        return _by_xpath(root, selector)
    css, _, attribute = f" {selector}".partition(" @")
    try:
        node = root.css_first(css) if css else root
    except SelectolaxError:
        raise BadInput(f"{selector!r} is not a CSS selector. An XPath starts with / or ./") from None
    value = node and (node.attributes.get(attribute) if attribute else node.inner_html)
    return Found(value, is_markup=not attribute) if value else None


def is_css(selector: str) -> bool:
    """Whether a selector is plain CSS, and none of the other kinds."""
    return not (selector.startswith("label=") or _XPATH.match(selector) or " @" in f" {selector}")


def is_marked_as_label(text: LexborNode) -> bool:
    """Whether a text's colon, tag or class shows that it is a label."""
    holders = list(islice(_ancestors(text, None), 2))
    return ":" in (text.text_content or "") or any(
        node.tag in _LABEL_TAGS or "label" in (node.attributes.get("class") or "").lower() for node in holders
    )


def label_key(label: str) -> str:
    """A label without its case, spacing and colon."""
    return " ".join(label.casefold().split()).rstrip(":： ")


def labels_in(root: LexborNode) -> Iterator[tuple[str, LexborNode]]:
    """Each text that is short enough to be a label, or that starts with one and a colon."""
    for node in root.traverse(include_text=True):
        if node.is_text_node and (text := (node.text_content or "").strip()):
            label = _LABEL.fullmatch(text)
            if label and not any(parent.tag in _NOT_CONTENT for parent in _ancestors(node, root)):
                yield label[1], node


def value_beside(text: LexborNode) -> str:
    """The HTML of the value that a label's text introduces, or '' where that is left blank."""
    if rest := re.split("[:：]", f"{text.text_content}:", maxsplit=1)[1][:-1].strip():
        return escape(rest)
    label = text
    while not (_next_after(label) or label.tag == "th"):
        # Leaving a block would reach the next field, where this one has no value.
        if label.tag not in _INLINE or not label.parent:
            return ""
        label = label.parent
    return _below(label) if label.tag == "th" and _is_heading_row(label) else _following(label)


def _following(label: LexborNode) -> str:
    """The next block, or the inline elements up to the end of the line or the next label."""
    parts: list[str] = []
    node: LexborNode | None = label
    while node and (node := _next_after(node)):
        if node.tag == "br" and not parts:
            continue
        if node.tag == label.tag in _LABEL_TAGS or (node.is_element_node and _is_label(node)):
            break
        if node.tag not in _INLINE:
            return " ".join(parts) if parts else (node.inner_html or "").strip()
        parts.append(node.html or "")
        if node.tag == label.tag != "-text":  # as in a row of spans, where the next one is another label
            break
    return " ".join(parts).strip(" :")


def _is_label(node: LexborNode) -> bool:
    """Whether an element is the next label, with or without a short value of its own."""
    return re.fullmatch(rf"[^:]{{2,{MAX_LABEL_LENGTH}}}:(?:\s.{{0,80}})?", node.text().strip()) is not None


def _is_heading_row(cell: LexborNode) -> bool:
    return cell.parent is not None and all(other.tag != "td" for other in cell.parent.iter())


def _below(heading: LexborNode) -> str:
    """The cell under a column's heading."""
    row, table = heading.parent, next((n for n in _ancestors(heading, None) if n.tag == "table"), None)
    first = table and table.css_first("tr:has(td)")
    if not (row and first):
        return ""
    pairs = zip(row.iter(), first.iter(), strict=False)
    return next((cell.inner_html or "" for above, cell in pairs if above.mem_id == heading.mem_id), "")


def _next_after(node: LexborNode) -> LexborNode | None:
    following = node.next
    while following and not (
        following.is_element_node or (following.text_content or "").strip(": \xa0\n\r\t")
    ):
        following = following.next
    return following


def _ancestors(node: LexborNode, root: LexborNode | None) -> Iterator[LexborNode]:
    parent = node.parent
    while parent and not (root and parent.mem_id == root.mem_id):
        yield parent
        parent = parent.parent


def _by_xpath(root: LexborNode, path: str) -> Found | None:
    from lxml import etree, html  # slow to load, and few adapters need it

    try:
        result = _tree(root.html or "", root.tag or "html").xpath(path)
    except etree.XPathError as error:
        raise BadInput(f"{path!r} is not an XPath: {error}") from None
    for first in result if isinstance(result, list) else [result]:
        if etree.iselement(first):
            inner = (html.tostring(child, encoding="unicode") for child in first)
            return Found(escape(first.text or "") + "".join(inner))
        if str(first).strip():
            return Found(str(first), is_markup=False)
    return None


@lru_cache(maxsize=2)
def _tree(markup: str, tag: str) -> Any:
    from lxml import html

    document = html.document_fromstring(markup.encode(), html.HTMLParser(encoding="utf-8"))
    return next(document.iter(tag), document)
