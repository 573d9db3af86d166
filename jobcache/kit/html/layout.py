"""A page as a reader sees it: lines of text, in nested boxes, without the site's boilerplate."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from unicodedata import normalize

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jobcache.kit.base.nodes import Evidence
from jobcache.kit.html.hints import (
    ASIDE,
    BODY,
    BOILERPLATE,
    DIVIDER,
    DOUBTFUL,
    HIDDEN,
    HINTING_TAGS,
    ICON,
    NO_HINTS,
    PREFORMATTED,
    hints_of,
    hints_of_element,
)
from jobcache.kit.vocabulary.pages import is_one_of, opens_with, word_key

MAX_DEPTH = 150  # anything deeper is read as one piece of text
MAX_LINES = 5_000
SMALL_BOX = 400

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    "address", "article", "aside", "blockquote", "body", "caption", "center", "dd", "details", "dialog",
    "div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr",
    "legend", "li", "main", "nav", "noscript", "ol", "p", "pre", "section", "summary", "table", "tbody",
    "td", "tfoot", "th", "thead", "tr", "ul",
    *HEADINGS,
}  # fmt: skip
_UNREAD = {
    "audio", "canvas", "datalist", "head", "iframe", "link", "map", "meta", "object", "script",
    "select", "source", "style", "template", "textarea", "title", "video", "-comment",
}  # fmt: skip
_TEXTLESS = frozenset(("svg", "img", "input"))
_EMPHASIS = {"b": "strong", "strong": "strong", "i": "em", "em": "em"}
_BOLD = re.compile(r"font-weight: ?(?:bold|[6-9]00)")  # as site builders and word processors write it
_INPUT = "input"  # the role of a box that holds one
_STRUCTURAL = frozenset((BOILERPLATE, DOUBTFUL, ASIDE, HIDDEN, BODY))
_NOT_FIELDS = _STRUCTURAL | {ICON, DIVIDER, PREFORMATTED}
_PLAIN_NAME = re.compile(r"[A-Za-z][\w-]{0,60}", re.ASCII)
_LINE_END = re.compile(r"\n\s*")
_SEAM = re.compile(r".[^\W\d]\0[A-ZÀ-ÞА-Я\d$€£]|.[\d).€%]\0[A-ZÀ-ÞА-Я]")
# Soft hyphens, zero-width spaces, the glyphs of icon fonts, and joiners with no letter or emoji to shape.
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff\ue000-\uf8ff]|(?<![^\0-\u02ff\u2000-\u206f])\u200d")


@dataclass(slots=True)
class Run:
    """One text node. `href` is None outside a link, and empty in a button."""

    text: str
    emphasis: str
    href: str | None


# Stands where two elements touch that a style sheet sets apart: <span>Acme</span><span>Leeds</span>.
SEAM = Run(" ", "", None)


@dataclass(slots=True, eq=False)
class Box:
    """A block element, which holds the lines `start:end`."""

    tag: str
    node: LexborNode
    parent: Box | None
    hints: frozenset[str]
    start: int
    end: int = 0
    children: list[Box | Line] = field(default_factory=list)
    selector: str = ""  # worked out when one of its lines is first cited

    def __contains__(self, line: Line) -> bool:
        return self.start <= line.index < self.end

    def lineage(self) -> Iterator[Box]:
        box: Box | None = self
        while box:
            yield box
            box = box.parent


@dataclass(slots=True, eq=False)
class Line:
    """One line of visible text, and its place among the boxes."""

    index: int
    text: str
    runs: list[Run]
    box: Box
    linked: int  # how many of its characters are in links
    heading: int  # 1 to 6, or 0
    folded: str  # for looking up; empty where the line is too long to be a heading or a label
    is_link: bool
    hidden: bool = False
    aside: bool = False
    dropped: bool = False  # it turned out to be boilerplate
    known_section: bool | None = None  # the answer of `is_section`, which several steps ask for

    @property
    def evidence(self) -> Evidence:
        self.box.selector = self.box.selector or _selector(self.box.node)
        return Evidence("html", self.box.selector, self.text, method="html")

    @property
    def pieces(self) -> list[str]:
        """The text, cut at its seams."""
        return "".join("\0" if run is SEAM else run.text for run in self.runs).split("\0")


class Hinted(NamedTuple):
    """An element whose names suggest a field, and the line where it begins."""

    field: str
    node: LexborNode
    at: int
    named_icon: bool  # its text is the name of a glyph

    @property
    def is_icon(self) -> bool:
        return self.named_icon or self.node.tag in _TEXTLESS or not tidy(self.node.text()[:1000])


class Layout:
    """`trusting` skips whatever is named as boilerplate. Without it, such names only cast doubt."""

    def __init__(self, tree: LexborHTMLParser, *, trusting: bool = True) -> None:
        self.lines: list[Line] = []
        self.boxes: list[Box] = []
        self.hinted: list[Hinted] = []
        self.gaps: set[int] = set()  # the lines before which boilerplate was skipped
        self._trusting = trusting
        self._length = 0
        self._runs: list[Run] = []
        self._heading = 0
        self._spine = _ancestors(tree.css('h1:not(nav h1), main, [role="main"]')[:20])
        node = tree.body or tree.create_node("body")  # a frameset has none
        self.root = self._box = Box("body", node, None, NO_HINTS, 0)
        self._read(node, "", None, 0)
        self._end_line()
        self.root.end = len(self.lines)
        self._mark()

    def close(self) -> None:
        """Let go of the page. Boxes and their children point at each other, which would keep its tree in
        memory until the garbage collector came by."""
        for box in (*self.boxes, self.root):
            box.children.clear()

    def _read(self, parent: LexborNode, emphasis: str, href: str | None, depth: int) -> None:
        is_preformatted = PREFORMATTED in self._box.hints
        for node in parent.iter(include_text=True):
            if (text := node.text_content) is not None:
                if is_preformatted:
                    self._read_lines(text, emphasis, href)
                elif self._runs or not text.isspace():
                    self._runs.append(Run(text, emphasis, href))
            elif (tag := node.tag or "-comment") == "br":
                self._end_line()
            elif tag not in _UNREAD and len(self.lines) < MAX_LINES:
                self._element(node, tag, emphasis, href, depth)

    def _read_lines(self, text: str, emphasis: str, href: str | None) -> None:
        for at, part in enumerate(_LINE_END.split(text, maxsplit=MAX_LINES - len(self.lines) + 1)):
            if at:
                self._end_line()
            if part.strip() or (part and self._runs):
                self._runs.append(Run(part, emphasis, href))

    def _element(self, node: LexborNode, tag: str, emphasis: str, href: str | None, depth: int) -> None:
        attributes = node.attributes
        hints = hints_of_element(tag, attributes) if attributes or tag in HINTING_TAGS else NO_HINTS
        block = tag in _BLOCKS or "-" in tag
        if tag == "noscript" and not _holds_content(node):
            return
        if hints:
            if tag == "footer" and _is_the_ads_own(node):
                hints = frozenset((ASIDE,))
            if node.mem_id in self._spine:
                hints -= {BOILERPLATE, DOUBTFUL, HIDDEN, ASIDE}
            elif HIDDEN in hints and not block:
                return
            elif self._trusting and (BOILERPLATE in hints or (DOUBTFUL in hints and self._is_minor(node))):
                if block:
                    self._end_line()
                    self.gaps.add(len(self.lines))
                return
            if ICON in hints:
                hints |= hints_of(node.text()[:40])
            self.hinted += [
                Hinted(name, node, len(self.lines), ICON in hints) for name in sorted(hints - _NOT_FIELDS)
            ]
            if ICON in hints:
                return
            block = block or (tag != "a" and not hints.isdisjoint(_STRUCTURAL))
        if self._runs and (tag == "svg" or ((tag == "i" or DIVIDER in hints) and node.child is None)):
            self._runs.append(SEAM)
        if tag in _TEXTLESS or (tag == "label" and "for" in attributes):
            if tag == "input" and attributes.get("type") in ("submit", "button"):
                self._runs.append(Run(f" {attributes.get('value') or ''} ", "", ""))
            elif tag == "input" and attributes.get("type") in ("email", "file", "search", "password"):
                self._box.hints |= {_INPUT}
            return
        if depth > MAX_DEPTH:
            self._runs.append(Run(node.text(separator=" "), emphasis, href))
            return
        if tag == "button" or (tag == "a" and "href" in attributes):
            href = attributes.get("href") or ""
        if not block:
            is_bold = "style" in attributes and _BOLD.search(attributes["style"] or "")
            self._read(node, "strong" if is_bold else _EMPHASIS.get(tag, emphasis), href, depth + 1)
            return
        if self._runs:
            self._end_line()
        outer, heading = self._box, self._heading
        self._box = box = Box(tag, node, outer, hints, len(self.lines))
        self._heading = HEADINGS.get(tag, heading)
        self._read(node, emphasis, href, depth + 1)
        if self._runs:
            self._end_line()
        self._box, self._heading, box.end = outer, heading, len(self.lines)
        if box.children:
            outer.children.append(box)
            self.boxes.append(box)

    def _is_minor(self, node: LexborNode) -> bool:
        """Whether an element is too short to hold most of the page's text."""
        return len(node.text(strip=True)) < max(SMALL_BOX, self._length)

    def _end_line(self) -> None:
        if not (runs := self._runs):
            return
        self._runs = []
        while len(runs) > 1 and (runs[-1] is SEAM or runs[-1].text.isspace()):
            runs.pop()
        if len(runs) == 1:
            text = tidy(runs[0].text)
            linked = 0 if runs[0].href is None else len(text)
        else:
            if len(runs) < 20 and max([len(run.text) for run in runs]) < 80:
                runs = _with_seams(runs)
            text = tidy("".join([run.text for run in runs]))
            linked = sum([len(" ".join(run.text.split())) + 1 for run in runs if run.href is not None])
        if text and len(self.lines) < MAX_LINES:
            folded = word_key(text) if len(text) <= 160 else ""
            linked, is_link = min(linked, len(text)), linked >= 0.8 * len(text)
            line = Line(len(self.lines), text, runs, self._box, linked, self._heading, folded, is_link)
            self.lines.append(line)
            self._length += len(text) - line.linked
            self._box.children.append(line)

    def _mark(self) -> None:
        """Believe what a box's names say, unless it holds most of the page's text."""
        before = [0]
        for line in self.lines:
            before.append(before[-1] + len(line.text) - line.linked)
        for box in self.boxes:
            if not box.hints:
                continue
            size = before[box.end] - before[box.start]
            lines = self.lines[box.start : box.end]
            if size > max(SMALL_BOX, 0.6 * before[-1]) and (
                size > 0.9 * before[-1] or any(map(is_section, lines))
            ):
                continue
            dropped = (
                DOUBTFUL in box.hints or BOILERPLATE in box.hints or (_INPUT in box.hints and size < 200)
            )
            # Tabs and accordions hide parts of an ad. Any other short hidden text is a message to show later.
            if HIDDEN in box.hints and size < 200:
                dropped |= not (box.start and is_one_of("sections", self.lines[box.start - 1].folded))
            for line in lines:
                line.dropped |= dropped
                line.hidden |= HIDDEN in box.hints
                line.aside |= ASIDE in box.hints


def _is_the_ads_own(footer: LexborNode) -> bool:
    return bool(footer.parent and footer.parent.tag in ("article", "main") and footer.css_first("dt"))


def _holds_content(noscript: LexborNode) -> bool:
    """Most only ask the visitor to switch scripts on."""
    text = noscript.text(strip=True)
    return len(text) > (2 * SMALL_BOX if "javascript" in text.lower() else SMALL_BOX // 4)


def _with_seams(runs: list[Run]) -> list[Run]:
    seamed = runs[:1]
    for run in runs[1:]:
        if _SEAM.fullmatch(seamed[-1].text[-2:] + "\0" + run.text[:1]):
            seamed.append(SEAM)
        seamed.append(run)
    return seamed


def is_section(line: Line) -> bool:
    """Whether a line is a heading such as "Your tasks"."""
    if line.known_section is None:
        line.known_section = _is_section(line)
    return line.known_section


def _is_section(line: Line) -> bool:
    if len(line.text) > 60 or not opens_with("sections", line.folded):
        return False
    if line.heading:
        return True
    stands_out = (
        line.text[-1] in ":?" or line.runs[0].emphasis == "strong" or is_one_of("sections", line.folded)
    )
    return stands_out and not line.is_link


def tidy(text: str) -> str:
    """A text on one line, without characters that show nothing."""
    text = " ".join(text.split())
    if text.isascii() or (text := normalize("NFC", text)).isprintable():
        return text
    return " ".join(_INVISIBLE.sub("", text).split())


def evidence_at(node: LexborNode, quote: str | None = None) -> Evidence:
    """Cite an element, by a selector of up to three steps."""
    return Evidence("html", _selector(node), quote, method="html")


def _selector(node: LexborNode) -> str:
    steps: list[str] = []
    step: LexborNode | None = node
    while step is not None and step.is_element_node and len(steps) < 3:
        attributes = step.attributes
        if (name := attributes.get("id")) and _PLAIN_NAME.fullmatch(name):
            steps.append(f"{step.tag}#{name}")
            break
        name = next(filter(_PLAIN_NAME.fullmatch, (attributes.get("class") or "").split()), None)
        steps.append(f"{step.tag}.{name}" if name else str(step.tag))
        step = step.parent
    return " > ".join(reversed(steps))


def _ancestors(nodes: list[LexborNode]) -> set[int]:
    found: set[int] = set()
    for start in nodes:
        node: LexborNode | None = start
        while node is not None and node.mem_id not in found:
            found.add(node.mem_id)
            node = node.parent
    return found
