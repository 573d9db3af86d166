"""Microdata and RDFa, read into the shape that JSON-LD has."""

import re
from typing import Any

from selectolax.lexbor import LexborNode

MAX_DEPTH = 40
# Properties may nest, so that each repeats the text of the next.
MAX_PROPERTIES = 200
MAX_CHARACTERS = 500_000

JOB_POSTINGS = '[itemtype*="JobPosting" i], [typeof*="JobPosting" i]'
_RICH = frozenset(
    ("description", "responsibilities", "qualifications", "skills", "jobBenefits", "experienceRequirements")
)
_LINKS = frozenset(("url", "sameAs"))


def short_name(name: str) -> str:
    """`title` for `schema:title` and `https://schema.org/title`."""
    return re.split("[/:#]", name.rstrip("/"))[-1]


def read_item(scope: LexborNode, within: LexborNode | None = None) -> dict[str, Any]:
    """The properties under a node. Those of the scope `within` it count as its own."""
    item: dict[str, Any] = {"@type": "JobPosting"}
    pending = [(child, item, 0) for child in reversed(list(scope.iter()))]
    properties, room = 0, MAX_CHARACTERS
    while pending and properties < MAX_PROPERTIES and room > 0:
        node, owner, depth = pending.pop()
        if not node.is_element_node:
            continue
        attributes = node.attributes
        nested = "itemscope" in attributes or "typeof" in attributes or "itemtype" in attributes
        nested = nested and not (within and node.mem_id == within.mem_id)
        inner: dict[str, Any] = {} if nested else owner
        for name in map(
            short_name, (attributes.get("itemprop") or attributes.get("property") or "").split()[:5]
        ):
            properties += 1
            value = (node.text(separator=" ") if nested else _value(node, name, attributes))[: max(room, 0)]
            room -= len(value)
            if nested:
                inner["@value"] = value
            owner.setdefault(name, []).append(inner if nested else value)
        if depth + nested < MAX_DEPTH:
            pending += [(child, inner, depth + nested) for child in reversed(list(node.iter()))]
    return item


def _value(node: LexborNode, name: str, attributes: dict[str, str | None]) -> str:
    if name in _LINKS and (link := attributes.get("href")):
        return link
    stated = attributes.get("content") or attributes.get("datetime") or attributes.get("value")
    return stated or (node.inner_html if name in _RICH else node.text(separator=" ")) or ""
