"""Pages that are refused before they are parsed.

An HTML parser takes time in proportion to tags × depth, and reopens every unclosed `<b>` or `<font>` in
each later paragraph. Neither can be interrupted, so both are estimated first.
"""

import re

from jobcache.contract import TaskFailure

MAX_PAGE_BYTES = 10_000_000
MAX_TAGS = 200_000
MAX_DEPTH = 2_000
MAX_ATTRIBUTES = 1_000
MAX_REOPENED = 1_000_000

# However a smaller page is written, it parses within seconds.
_HARMLESS_TAGS = 10_000
_HARMLESS_LENGTH = 200_000
_FORMATTING = "b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u"
_FORMATTING_TAG = re.compile(rf"<(?=[bcefinstu])(?:{_FORMATTING})[\s/][^<>]*+", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)([^<>]*+)")
_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_UNCROWDED = re.compile(
    rf"(?:[^<]++|<(?![a-zA-Z])|<[^\s/>]++(?:{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+[\s/]*+(?:>|\Z))*+"
)
_NOT_MARKUP = re.compile(
    r"<(script|style)\b[^<]*+(?:<(?!/\1)[^<]*+)*+|<!--[^-]*+(?:-(?!->)[^-]*+)*+", re.IGNORECASE
)
_FORMATTING_NAMES = frozenset(_FORMATTING.split("|"))
_INLINE = _FORMATTING_NAMES | {"a", "span", "label"}
# Their end tags leave the blocks inside them open.
_WEAK = _INLINE | {"body", "html", "form", "svg", "math"}
# Void elements, and those that their next sibling closes.
_FLAT = {
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track",
    "wbr", "head", "option", "p", "tbody", "td", "th", "thead", "tr",
}  # fmt: skip
_NOT_HTML = re.compile(r"%PDF-|PK\x03\x04|GIF8[79]a|\{\\rtf")


def check_size(page: bytes | str) -> None:
    """Raise `too_large` for a page of too many bytes."""
    if len(page) > MAX_PAGE_BYTES:
        raise TaskFailure("too_large", f"The page is larger than {MAX_PAGE_BYTES // 10**6} MB.")


def check_markup(html: str) -> None:
    """Raise a TaskFailure for a binary file, or for markup that would take too long to parse."""
    start = html[:2000]
    if _NOT_HTML.match(start) or sum(map(start.count, "\0\1\2\3\4\5\6\7")) > 8:
        raise TaskFailure("not_ad", "This is a binary file, such as a PDF or an image, and no web page.")
    tags = html.count("<")
    if tags > MAX_TAGS:
        raise TaskFailure("too_large", f"The page has more than {MAX_TAGS:,} tags.")
    markup = _NOT_MARKUP.sub("", html) if len(html) > _HARMLESS_LENGTH else html
    if len(markup) > _HARMLESS_LENGTH and not _UNCROWDED.fullmatch(markup):
        raise TaskFailure("too_large", f"The page has a tag with more than {MAX_ATTRIBUTES:,} attributes.")
    may_reopen = (
        tags**2 > 4 * MAX_REOPENED and len(set(_FORMATTING_TAG.findall(markup))) * tags > MAX_REOPENED
    )
    if may_reopen or tags > _HARMLESS_TAGS:
        _check_nesting(_NOT_MARKUP.sub("", markup))


def _check_nesting(html: str) -> None:
    stack: list[str] = []
    depths: dict[str, list[int]] = {}  # where each name stands in the stack
    unclosed: dict[str, dict[str, None]] = {name: {} for name in _FORMATTING_NAMES}
    left_open = reopened = 0
    for closing, name, attributes in _TAG.findall(html):
        name = "dd" if (name := name.lower()) == "dt" else name
        if (alike := unclosed.get(name)) is not None:
            left_open -= len(alike)
            if not closing:
                alike[attributes] = None
            elif alike:
                alike.popitem()
            left_open += len(alike)
        reopened += left_open
        if name in _FLAT or (attributes.endswith("/") and depths.get("svg")):
            continue
        if not closing:
            if name in ("li", "dd") and stack[-1:] == [name]:  # an item closes the one before it
                continue
            depths.setdefault(name, []).append(len(stack))
            stack.append(name)
        elif depths.get(name) and (name not in _WEAK or stack[-1] in _INLINE or stack[-1] == name):
            depth = depths[name][-1]
            while len(stack) > depth:
                depths[stack.pop()].pop()
        if len(stack) > MAX_DEPTH:
            raise TaskFailure("too_large", f"The page nests its elements more than {MAX_DEPTH:,} deep.")
    if reopened > MAX_REOPENED:
        raise TaskFailure("too_large", "The page leaves too many formatting tags open.")
