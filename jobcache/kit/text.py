"""From bytes to HTML, and from HTML to safe HTML or plain text."""

import re
from collections import Counter
from functools import lru_cache

import nh3
from w3lib.encoding import html_to_unicode

MAX_DEPTH = 200
MAX_ELEMENTS = 20_000
MAX_RUN = 20_000

_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "table", "blockquote", "pre", "hr"}
_LINES = {"div", "section", "article", "header", "footer", "aside", "address", "figure", "caption", "details"}
_LINES |= {"summary", "center", "main", "nav", "tr", "dt", "dd", "li"}
_INLINE = {"a", "b", "strong", "i", "em", "u", "s", "sub", "sup", "code", "br", "thead", "tbody", "td", "th"}
_CLEANER = nh3.Cleaner(
    tags=_PARAGRAPHS | _LINES | _INLINE,
    clean_content_tags={
        "script",
        "style",
        "noscript",
        "template",
        "svg",
        "iframe",
        "title",
        "select",
        "textarea",
    },
    attributes={"*": set(), "a": {"href"}},
    url_schemes={"http", "https", "mailto", "tel"},
    link_rel="nofollow noopener noreferrer",
)

# Sanitized HTML holds no NUL, so NUL and a letter can mark a break: Paragraph, Line, Break or Item.
_MARKS = {
    **{slash + tag: "\0P" for tag in _PARAGRAPHS for slash in ("", "/")},
    **{slash + tag: "\0L" for tag in _LINES for slash in ("", "/")},
    "li": "\0I",
    "/li": "\0E",
    "br": "\0B",
    "/td": " ",
    "/th": " ",
}
_CLEAN_TAG = re.compile(r'<(/?\w+)(?: \w+="[^"]*")*+>')
_ANY_TAG = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)[^>]*+>?")
_RUN = re.compile(r".{1,2000}[^&\s]{0,40}", re.DOTALL)
_NEVER_NESTED = {
    "br",
    "hr",
    "img",
    "input",
    "meta",
    "link",
    "p",
    "li",
    "td",
    "th",
    "tr",
    "option",
}
_ENTITIES = {"&nbsp;": " ", "&lt;": "<", "&gt;": ">", "\u200b": "", "\ufeff": "", "\xad": "", "&amp;": "&"}


def decode_html(body: bytes, content_type: str | None = None, url: str | None = None) -> str:
    """Decode a page as a browser does. If it declares no charset, its bytes and its domain suggest one."""
    if body[-5:].lower() == b"<meta":
        body += b">"  # w3lib's scanner panics on a page that is cut off just here
    return html_to_unicode(content_type, body, url=url)[1]


@lru_cache(maxsize=4)  # an ad's body is sanitized once, for both its HTML and its text
def sanitize_html(html: str) -> str:
    """Keep structure, emphasis and links; drop scripts, styles, images, forms and every other attribute."""
    if html.count("<") > 10 * MAX_DEPTH:
        html = _flatten(html)
    if len(html) > MAX_RUN:
        html = "<".join(map(_in_short_runs, html.split("<")))
    return _CLEANER.clean(html.encode(errors="ignore").decode()).strip()


def _in_short_runs(piece: str) -> str:
    """Part a very long text by comments, as the cleaner's time grows with its length × its entities."""
    if len(piece) <= MAX_RUN:
        return piece
    tag, end, text = piece.partition(">") if ">" in piece else ("", "", piece)
    tag = tag if len(tag) <= MAX_RUN else tag[:20].partition(" ")[0]
    return tag + end + "<!---->".join(_RUN.findall(text))


def _flatten(html: str) -> str:
    """Drop the tags past either limit, as an HTML parser's time grows with the square of the nesting."""
    open_tags = Counter[str]()
    depth = elements = 0

    def keep_if_shallow(tag: re.Match[str]) -> str:
        nonlocal depth, elements
        name = tag[2].lower()
        elements += not tag[1]
        is_too_deep = depth >= MAX_DEPTH and name not in _NEVER_NESTED
        if not tag[1] and name not in ("script", "style") and (is_too_deep or elements > MAX_ELEMENTS):
            return " "
        if name in _NEVER_NESTED:
            return tag[0]
        if not tag[1] or open_tags[name]:
            step = -1 if tag[1] else 1
            open_tags[name] += step
            depth += step
        return tag[0]

    return _ANY_TAG.sub(keep_if_shallow, html)


def html_to_text(html: str) -> str:
    """The visible text, with a blank line between paragraphs and "- " before each list item."""
    clean = sanitize_html(html)
    pieces = _CLEAN_TAG.split(clean)
    if len(pieces) == 1 or "<pre>" in clean:  # here the author's own line ends are the layout
        pieces[::2] = [piece.replace("\n", "\0B") for piece in pieces[::2]]
    pieces[1::2] = [_MARKS.get(tag, "") for tag in pieces[1::2]]
    marked = "".join(pieces)
    for entity, character in _ENTITIES.items():
        marked = marked.replace(entity, character)

    lines: list[str] = []
    breaks, bullet, in_item = 0, "", False
    for run in f"L{marked}".split("\0"):
        match run[0]:
            case "I":
                breaks, bullet, in_item = max(breaks, 1), "- ", True
            case "E":
                breaks, bullet, in_item = max(breaks, 1), "", False
            case "B":
                breaks += 1
            case mark:
                breaks = max(breaks, 2 if mark == "P" and not in_item else 1)
        line = run[1:].strip()
        if "  " in line or not line.isprintable():  # the only printable white space is " "
            line = " ".join(line.split())
        if line:
            lines.append("\n" * min(breaks, 2) + bullet + line)
            breaks, bullet = 0, ""
    return "".join(lines).lstrip("\n")
