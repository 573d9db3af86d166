"""Lists in web pages: their rows, their links, and the data that their scripts are given."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from jobcache.contract import BadInput, TaskFailure
from jobcache.kit.base.nodes import Node

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from jobcache.kit.html.document import Document

_NO_ADS = re.compile(r"(?i)\bno (?:open |current )?(?:jobs|openings|opportunities|positions|results)\b")


class Row(Node):
    """One ad's part of a page's list, for `Entry(row.link(), row)` and `ad.select(row, …)`.

    Its value is its text. The fingerprint covers that, and its markup too if the row is the whole ad.
    """

    __slots__ = ("element", "page")

    def __init__(self, element: LexborNode, page: Document | None, path: str) -> None:
        super().__init__(" ".join(element.text(separator=" ").split()), path)
        self.element, self.page = element, page

    def link(self, selector: str = "a[href]") -> str:
        """The full address of the row's first such link, or ''."""
        hrefs = (node.attributes.get("href") for node in _css(self.element, selector))
        return next((url for href in hrefs if href and self.page and (url := self.page.absolute(href))), "")


def rows_in(page: Document, container: str, row: str) -> list[Row]:
    """The rows of a page's list of ads. It fails without the container, as on a challenge page."""
    if not (lists := _css(page, container)):
        raise TaskFailure("bad_response", f"{page.url} has no list of ads at {container}.")
    elements = {
        node.mem_id: node for found in lists for node in _css(found, row) if node.mem_id != found.mem_id
    }
    return [Row(element, page, f"{container} {row}") for element in elements.values()]


def links_in(page: Document, container: str, link: str = "a") -> list[str]:
    """The addresses in a page's list of ads. It fails without the container, as on a challenge page."""
    return list(dict.fromkeys(filter(None, (row.link(link) for row in rows_in(page, container, link)))))


def says_empty(page: Document, mark: str) -> bool:
    """Whether a page says in English that it has no ads. `mark` is a text of the family's own markup."""
    return mark in page.html.lower() and _NO_ADS.search(page.text) is not None


def rows_around(links: Sequence[Row]) -> list[Row]:
    """For each ad's link, the list item, table row or article that holds no other's; else the link itself."""
    holders = [_holder(link.element) for link in links]
    counts = Counter(holder.mem_id for holder in holders if holder)
    return [
        Row(holder, link.page, holder.tag or "") if holder and counts[holder.mem_id] == 1 else link
        for link, holder in zip(links, holders, strict=True)
    ]


def _holder(link: LexborNode) -> LexborNode | None:
    node = link.parent
    while node and node.tag not in ("li", "tr", "article"):
        node = node.parent
    return node


def as_node(row: object) -> Node:
    """An entry's row, which an author may also have taken straight from `page.css`."""
    from selectolax.lexbor import LexborNode

    if isinstance(row, LexborNode):
        return Row(row, None, row.tag or "")
    raise BadInput(f"An Entry's row is a Node or a page's element, not {type(row).__name__}. Use Node(row).")


def root_of(part: Document | Node | LexborNode) -> tuple[LexborNode | None, Document | None]:
    """The element to select in, and its page if that is known."""
    from selectolax.lexbor import LexborNode

    if isinstance(part, Row):
        return part.element, part.page
    if isinstance(part, LexborNode):
        return part, None
    if isinstance(part, Node):
        raise BadInput("`select` reads a page or one of its rows. For JSON and XML, use `take`.")
    return part.tree.root, part


def assigned(page: Document, name: str) -> Node:
    """The object or array that a page's script assigns to a name, such as `window.pageData`.

    No script is run. The Node is empty if there is none, or if the page breaks off inside it.
    """
    from jobcache.kit.html import loose_json  # imported late, so that adapters load quickly

    for start in re.finditer(rf"{re.escape(name)}\s*=\s*(?=[\[{{])", page.html):
        value, end = loose_json.value_at(page.html, start.end())
        if end < len(page.html) and value != {}:
            return Node(value)
    return Node(None)


def _css(root: Document | LexborNode, selector: str) -> list[LexborNode]:
    from selectolax.lexbor import SelectolaxError

    try:
        return root.css(selector)
    except SelectolaxError:
        raise BadInput(f"{selector!r} is not a CSS selector.") from None
