"""XML lists of any size, read one record at a time.

Records are cut from the stream and parsed alone. So a broken ad costs only itself, and the parser
never sees a DOCTYPE: no entity can be declared, expanded or fetched.
"""

import codecs
import hashlib
import html
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from jobcache.contract import Response, TaskFailure
from jobcache.kit.adapter import CitingEnv
from jobcache.kit.answers import checked
from jobcache.kit.board import OtherSource
from jobcache.kit.nodes import Node

MAX_RECORD_LENGTH = 2_000_000
MAX_INFLATED_BYTES = 1_000_000_000
MAX_DEPTH = 20
PIECE = 65_536

_READER_OF_ROOT = {
    "rss": "feed", "feed": "feed", "RDF": "feed", "urlset": "sitemap", "sitemapindex": "sitemap",
    "source": "xmljobs", "jobs": "xmljobs", "workzag-jobs": "personio", "Job-Listing": "successfactors",
}  # fmt: skip
_ROOT = re.compile(r"(?:[^<]++|<!--.*?-->|<[?!](?!--))*+<((?:[\w.-]++:)?)([\w.-]++)", re.DOTALL)
# A declaration that can be read as ASCII is no UTF-16, whatever it says.
_DECLARED = re.compile(rb"\s*<\?xml[^>]{1,60}encoding=.((?:iso|win|utf-8|koi|shift|euc|gb|big)[\w-]*)", re.I)
_CDATA = r"<!\[CDATA\[(?:[^\]]++|\](?!\]>))*+(?:\]\]>|\Z)"
_FLAW = re.compile(rf"({_CDATA})|</?>|&(?:#?\w{{1,30}};)?|<(?![\w/!?])")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_MARKUP = re.compile(
    rf"{_CDATA}|<((?:\w++:)?(?:description|content|encoded|summary|Job-Description))(\s[^<>]*+)?(?<!/)>"
)


def reader_of_response(response: Response) -> str | None:
    """The id of the adapter that reads this XML, or None if it is no list of ads."""
    return _reader_of(next(_texts(response, [response.body[:PIECE]]), ""))


def _reader_of(head: str) -> str | None:
    root = _ROOT.match(head)
    if root and root[2] == "rss" and "https://teamtailor.com/locations" in head:
        return "teamtailor"
    if root and root[2] == "rss" and "<g:employer>" in head:
        return "successfactors"
    return _READER_OF_ROOT.get(root[2]) if root else None


@dataclass(frozen=True)
class _Streamed(Response):
    """A Response whose body went by in pieces."""

    hasher: Any = field(default_factory=hashlib.sha256)

    @property
    def content_hash(self) -> str:
        return str(self.hasher.hexdigest())


class XmlList:
    """Iterate to get each record as a Node; a broken one is empty. `rest` then holds what lay around them.

    Elements become keys, as `tt:city`, and attributes as `@href`. `readers` are the ids of the
    adapters whose XML the caller can read: any other is delegated.
    """

    def __init__(
        self, env: CitingEnv, url: str, records: str, *readers: str, follow_redirects: bool = True
    ) -> None:
        self.env, self.url, self.records, self.readers, self.follow_redirects = (
            env,
            url,
            records,
            readers,
            follow_redirects,
        )
        self.root = ""
        self.rest = Node(None, "/*")

    def __iter__(self) -> Iterator[Node]:
        if not self.follow_redirects:  # a stream always follows them
            response = checked(self.env.fetch(self.url, follow_redirects=False))
            yield from self._split(_texts(response, [response.body]))
            return
        with self.env.stream(self.url) as (response, pieces):
            cited = _Streamed(*(getattr(checked(response), name) for name in Response.__dataclass_fields__))
            self.env.cite(cited)
            self.url = response.url
            yield from self._split(_texts(response, _passing(pieces, cited.hasher.update)))

    def _split(self, texts: Iterator[str]) -> Iterator[Node]:
        text = next(texts, "")
        root, reader = _ROOT.match(text), _reader_of(text)
        if not root or reader not in self.readers:
            if reader:
                raise OtherSource(self.url, reader)
            raise TaskFailure("bad_response", f"{self.url} did not answer with a list of ads in XML.")
        prefix, self.root = re.escape(root[1]), root[2]
        opener = re.compile(
            rf"{_CDATA}|<!--.*?(?:-->|\Z)|<(?:{prefix})?({self.records})(?:\s[^<>]*+)?(?<!/)>", re.S
        )
        closer = rf"/(?:{prefix})?(?:{self.records})\s*>"
        body = re.compile(rf"(?:[^<]++|{_CDATA}|<(?!{closer}|!\[CDATA\[))*+<{closer}")
        text, around, count = text[root.start(1) - 1 :], "", 0
        for piece in chain([""], texts):
            text, done, position = text + piece, 0, 0
            while start := opener.search(text, position):
                position = start.end()
                if start[1]:
                    if not (end := body.match(text, position)):
                        break
                    around += text[done : start.start()].strip() if len(around) < PIECE else ""
                    count, done, position = count + 1, end.end(), end.end()
                    yield Node(_parse(text[start.start() : done], root[1]), f"//{start[1]}[{count}]")
            text = text[done:]
            if len(text) > MAX_RECORD_LENGTH:
                raise TaskFailure(
                    "too_large", f"{self.url} has a record of over {MAX_RECORD_LENGTH:,} characters."
                )
        if start or not re.search(rf"</{prefix}{self.root}\s*>|\A<{prefix}{self.root}[^<>]*/>", text):
            raise TaskFailure("bad_response", f"The XML at {self.url} ends too early.")
        self.rest = Node(_parse(around + text, root[1]), f"/{self.root}")
        if not count and self.rest.value is None:
            raise TaskFailure("bad_response", f"The XML at {self.url} is broken.")


def _passing(pieces: Iterable[bytes], see: Callable[[bytes], None]) -> Iterator[bytes]:
    for piece in pieces:
        see(piece)
        yield piece


def _gathered(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """Pieces of a steady size, however the network cut them."""
    held = bytearray()
    for piece in pieces:
        held += piece
        while len(held) >= PIECE:
            yield bytes(held[:PIECE])
            del held[:PIECE]
    yield bytes(held)


def _inflated(pieces: Iterable[bytes]) -> Iterator[bytes]:
    gzip, size = zlib.decompressobj(wbits=31), 0
    for piece in pieces:
        while piece and not gzip.eof:
            try:
                inflated = gzip.decompress(piece, PIECE)
            except zlib.error as error:
                raise TaskFailure("bad_response", f"The gzip file is broken: {error}") from None
            if (size := size + len(inflated)) > MAX_INFLATED_BYTES:
                raise TaskFailure("too_large", f"The gzip file holds over {MAX_INFLATED_BYTES:,} bytes.")
            yield inflated
            piece = gzip.unconsumed_tail
    yield gzip.flush()


def _texts(response: Response, body: Iterable[bytes]) -> Iterator[str]:
    from w3lib import encoding  # slow to load, and listing adapters doesn't need it

    pieces = _gathered(body)
    head = next(pieces)
    if head.startswith(b"\x1f\x8b"):
        pieces = _gathered(_inflated(chain([head], pieces)))
        head = next(pieces)
    declared = _DECLARED.match(head)
    codec = (
        encoding.read_bom(head)[0]
        or (declared and encoding.resolve_encoding(declared[1].decode()))
        or encoding.http_content_type_encoding(response.headers.get("content-type"))
    )
    return codecs.iterdecode(chain([head], pieces), codec or "utf-8", errors="replace")


def _parse(xml: str, prefix: str) -> Any:
    xml = _quote_markup(xml)
    try:
        return _value(_tree(xml), prefix)
    except expat.ExpatError:
        try:
            return _value(_tree(_CONTROL.sub("", _FLAW.sub(_mend, xml))), prefix)
        except expat.ExpatError:
            return None


def _tree(xml: str) -> Element:
    # Bare expat, as a record alone lacks the declarations of its namespaces.
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.Parse(xml, True)
    return builder.close()


def _quote_markup(xml: str) -> str:
    """Make text of HTML that stands bare in a description, as in Atom's `xhtml`."""
    parts, done, position = [], 0, 0
    while start := _MARKUP.search(xml, position):
        position = start.end()
        if start[1]:
            if (end := xml.find(f"</{start[1]}>", position)) < 0:
                break
            inner = xml[position:end]
            if "<" in inner and "<![CDATA[" not in inner:
                parts += [xml[done:position], html.escape(inner, quote=False)]
                done = end
            position = end
    return "".join([*parts, xml[done:]])


def _mend(flaw: re.Match[str]) -> str:
    """Drop nameless tags, read HTML's entities, and escape a stray `&` or `<`."""
    return flaw[1] or ("" if flaw[0].endswith(">") else html.escape(html.unescape(flaw[0])))


def _value(element: Element, prefix: str, depth: int = 0) -> Any:
    text = (element.text or "").strip()
    if not (len(element) or element.attrib) or depth == MAX_DEPTH:
        return text
    children: dict[str, list[Any]] = {}
    for child in element:
        children.setdefault(child.tag.removeprefix(prefix), []).append(_value(child, prefix, depth + 1))
    return {
        **{f"@{name}": value for name, value in element.items()},
        **{name: values if values[1:] else values[0] for name, values in children.items()},
        "#text": text,
    }
