"""A source's secret, such as `api_key=…`. It is put into requests here, and taken out of their answers.

No adapter ever sees it, so it can't reach an ad, an error message or the evidence. No lease carries it:
`collect` takes it from the store, and an enrolled device from its own environment.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import unquote, unquote_to_bytes

import httpx

from jobcache.contract import BadInput, TaskFailure, normalize_url
from jobcache.contract.dock import API_KEY
from jobcache.contract.urls import KEY_NUMBER, safe_to_show, split_secret

KEYS = "JOBCACHE_SOURCE_KEYS"
_SEPARATOR = rb"(?:&amp;|&#0?38;|\\u0026|&)"
# A value of this form is no word or number that an ad could hold by chance.
_UNMISTAKABLE = re.compile(rb"(?=.*\d)(?=.*[A-Za-z]).{10,}|(?=.*[A-Z].*[A-Z]).{12,}")


def keys_from_environment() -> dict[str, str]:
    """The secrets in JOBCACHE_SOURCE_KEYS, which holds whole addresses with spaces between them."""
    keys = {}
    for given in os.environ.get(KEYS, "").split():
        address, secret = split_secret(given)
        if not secret:
            raise BadInput(f"{safe_to_show(given)} in {KEYS} has no key, such as ?api_key=…")
        keys[normalize_url(address)] = secret
    return keys


class Secret:
    """`query` holds the secret parameters of the source's URL, as they were typed.

    They go into the query of a request, unless the adapter asks for the first one's value in a header.
    """

    def __init__(self, source: str, query: str, *, in_header: bool = False) -> None:
        self._source, self.query = httpx.URL(source), query
        pairs = query.encode().split(b"&")
        pair = rb"(?:%b)(?![\w%%.~-])" % b"|".join(map(re.escape, pairs))
        self._in_a_link = re.compile(
            rb"(\?|%b)%b(?:%b%b)*(%b)?" % (_SEPARATOR, pair, _SEPARATOR, pair, _SEPARATOR)
        )
        self._pairs, self._in_header = pairs, in_header
        self._key = unquote(query.partition("&")[0].partition("=")[2])
        values = (each.partition(b"=")[2] for each in pairs)
        spellings = {spelled for value in values for spelled in (value, unquote_to_bytes(value))}
        self._values = sorted(filter(_UNMISTAKABLE.fullmatch, spellings), key=len, reverse=True)

    def for_a_header(self) -> Secret:
        """The same secret, which is then also taken out of answers where it stands alone."""
        return Secret(str(self._source), self.query, in_header=True)

    def fill_in(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Headers with the user's key in place of API_KEY."""
        if not (self._key.isascii() and self._key.isprintable()):
            raise TaskFailure("needs_token", "The source's key has a character that no header can hold.")
        return {name: value.replace(API_KEY, self._key) for name, value in headers.items()}

    def may_go_to(self, url: httpx.URL) -> bool:
        """Whether the secret may be sent there: only to its own host, and over https if its source is."""
        return url.netloc == self._source.netloc and url.scheme in ("https", self._source.scheme)

    def is_for(self, url: httpx.URL) -> bool:
        """Whether this is the source itself, or one of its further pages."""
        return self.may_go_to(url) and url.path.rstrip("/") == self._source.path.rstrip("/")

    def put_into(self, url: httpx.URL) -> httpx.URL:
        kept = [
            pair for pair in url.query.split(b"&") if pair and pair.partition(b"=")[0] != KEY_NUMBER.encode()
        ]
        return url.copy_with(query=b"&".join([*kept, *self._pairs]))

    def out_of(self, text: str) -> str:
        return self._scrubbed(text.encode()).decode()

    def out_of_body(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Feeds repeat their key in their links. A link may span two pieces, so each is cut outside one."""
        held = b""
        for piece in pieces:
            held += piece
            cut = max(held.rfind(b"<"), held.rfind(b'"'), held.rfind(b"\n"), len(held) - 2**16, 0)
            yield self._redacted(held[:cut])
            held = held[cut:]
        yield self._redacted(held)

    def _redacted(self, content: bytes) -> bytes:
        """A body may also repeat the key under another name, or in an id or a text."""
        content = self._scrubbed(content)
        for value in self._values:
            content = content.replace(value, b"REDACTED")
        return content

    def _scrubbed(self, content: bytes) -> bytes:
        if any(pair in content for pair in self._pairs):
            content = self._in_a_link.sub(lambda found: found[1] if found[2] else b"", content)
        return content.replace(self._key.encode(), b"REDACTED") if self._in_header else content
