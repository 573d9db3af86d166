"""XML lists of any size, read one record at a time.

Records are cut from the stream and parsed alone. So a broken ad costs only itself, and the parser
never sees a DOCTYPE: no entity can be declared, expanded or fetched.
"""

import codecs
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any

from jobcache.common.gunzip import BadGzip, gunzip
from jobcache.contract import Response, TaskFailure
from jobcache.kit.base.adapter import CitingEnv
from jobcache.kit.base.answers import checked
from jobcache.kit.base.board import OtherSource
from jobcache.kit.base.nodes import Node
from jobcache.kit.base.spool import Spool
from jobcache.kit.base.xmlrecord import CDATA, parse_record

MAX_RECORD_LENGTH = 2_000_000
MAX_INFLATED_BYTES = 1_000_000_000
PIECE = 65_536
HELD_LENGTH = 8_000_000  # the characters of a list that stay in memory; its further records wait on disk

_READER_OF_ROOT = {
    "rss": "feed", "feed": "feed", "RDF": "feed", "urlset": "sitemap", "sitemapindex": "sitemap",
    "source": "xmljobs", "jobs": "xmljobs", "workzag-jobs": "personio", "Job-Listing": "successfactors",
}  # fmt: skip
_ROOT = re.compile(r"(?:[^<]++|<!--.*?-->|<[?!](?!--))*+<((?:[\w.-]++:)?)([\w.-]++)", re.DOTALL)
# A declaration that can be read as ASCII is no UTF-16, whatever it says.
_DECLARED = re.compile(rb"\s*<\?xml[^>]{1,60}encoding=.((?:iso|win|utf-8|koi|shift|euc|gb|big)[\w-]*)", re.I)


def reader_of_response(response: Response) -> str | None:
    """The id of the adapter that reads this XML, or None if it is no list of ads."""
    return _reader_of(next(_texts(response, [response.body]), ""))


def xml_of(response: Response) -> Node:
    """A small document as a whole, such as one ad's. Lists are read with XmlList."""
    text = ""
    for piece in _texts(response, [response.body]):
        if len(text := text + piece) > MAX_RECORD_LENGTH:
            raise TaskFailure("too_large", f"{response.url} has over {MAX_RECORD_LENGTH:,} characters.")
    root = _ROOT.match(text)
    if (
        not root
        or root[2].lower() == "html"
        or not (value := parse_record(text[root.start(1) - 1 :], root[1]))
    ):
        raise TaskFailure("bad_response", f"{response.url} did not answer with XML.")
    return Node(value, f"/{root[2]}")


def _reader_of(head: str) -> str | None:
    root = _ROOT.match(head)
    if root and root[2] == "rss" and "https://teamtailor.com/locations" in head:
        return "teamtailor"
    if root and root[2] == "rss" and "<g:employer>" in head:
        return "successfactors"
    if root and root[2] == "offers" and "<careers_url>" in head:
        return "recruitee"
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

    Elements become keys, as `tt:city`, and attributes as `@href`. `records` is the records' tag.
    Name the `root` tag of a format of the source's own, or else the `readers`: the ids of the adapters
    whose XML the caller can read. Any other adapter's is delegated.
    """

    def __init__(
        self,
        env: CitingEnv,
        url: str,
        records: str,
        *readers: str,
        root: str = "",
        follow_redirects: bool = True,
    ) -> None:
        self.env, self.url, self.records, self.readers = env, url, records, readers
        self.root, self.follow_redirects = root, follow_redirects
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
        if not root or not (reader in self.readers or root[2] == self.root):
            if reader:
                raise OtherSource(self.url, reader)
            raise TaskFailure("bad_response", f"{self.url} did not answer with a list of ads in XML.")
        prefix, self.root = re.escape(root[1]), root[2]
        opener = re.compile(
            rf"{CDATA}|<!--.*?(?:-->|\Z)|<(?:{prefix})?({self.records})(?:\s[^<>]*+)?(?<!/)>", re.S
        )
        closer = rf"/(?:{prefix})?(?:{self.records})\s*>"
        body = re.compile(rf"(?:[^<]++|{CDATA}|<(?!{closer}|!\[CDATA\[))*+<{closer}")
        text, around, count = text[root.start(1) - 1 :], "", 0
        length, spool = 0, cache(Spool)
        for piece in chain([""], texts):
            text, done, position = text + piece, 0, 0
            while start := opener.search(text, position):
                position = start.end()
                if start[1]:
                    if not (end := body.match(text, position)):
                        break
                    around += text[done : start.start()].strip() if len(around) < PIECE else ""
                    count, done, position = count + 1, end.end(), end.end()
                    record = text[start.start() : done]
                    length += len(record)
                    node = spool().node if length > HELD_LENGTH and len(record) > 500 else Node
                    yield node(parse_record(record, root[1]), f"//{start[1]}[{count}]")
            text = text[done:]
            if len(text) > MAX_RECORD_LENGTH:
                raise TaskFailure(
                    "too_large", f"{self.url} has a record of over {MAX_RECORD_LENGTH:,} characters."
                )
        if start or not re.search(rf"</{prefix}{self.root}\s*>|\A<{prefix}{self.root}[^<>]*/>", text):
            raise TaskFailure("bad_response", f"The XML at {self.url} ends too early.")
        self.rest = Node(parse_record(around + text, root[1]), f"/{self.root}")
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
    size = 0
    try:
        for piece in gunzip(pieces):
            if (size := size + len(piece)) > MAX_INFLATED_BYTES:
                raise TaskFailure("too_large", f"The gzip file holds over {MAX_INFLATED_BYTES:,} bytes.")
            yield piece
    except BadGzip as error:
        raise TaskFailure("bad_response", f"The source sent {error}.") from None


def _texts(response: Response, body: Iterable[bytes]) -> Iterator[str]:
    from w3lib import encoding  # imported late, so that adapters load quickly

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
