"""A page, and everything that it offers to an adapter's author."""

import re
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from html import unescape
from typing import Any, NamedTuple, Self, cast
from urllib.parse import urljoin

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

from jobcache.contract import Method, Response, TaskFailure
from jobcache.contract.display import html_table
from jobcache.contract.leases import SAVED_PAGE
from jobcache.kit.html import limits, loose_json, microdata, scripts
from jobcache.kit.html.layout import tidy
from jobcache.kit.text import decode_html, html_to_text

MAX_POSTINGS = 50
MAX_TITLE_LENGTH = 400
_JSON_LD = re.compile(r"ld.{0,6}json|json.?ld", re.IGNORECASE)
_ARCHIVE = re.compile(
    r"(?:[\w-]{1,40}:.{0,2000}\n(?:[ \t].{0,200}\n){0,20}){0,9}?MIME-Version:", re.IGNORECASE
)
_CANONICAL = 'link[rel="canonical" i]'
_FEEDS = 'link[rel~="alternate" i]:is([type*="rss" i], [type*="atom" i], [type*="feed+json" i])'


class Posting(NamedTuple):
    """A schema.org JobPosting, and where the page has it."""

    data: dict[str, Any]
    path: str
    method: Method


class Document:
    """A parsed page. Each part is read when first asked for.

    >>> document = Document("<title>Baker</title><h1>Baker <small>(nights)</small></h1>")
    >>> document.title, document.text_of("h1 small")
    ('Baker', '(nights)')
    """

    def __init__(
        self,
        html: bytes | str,
        url: str = "",
        content_type: str | None = None,
        fetched_at: datetime | None = None,
    ) -> None:
        limits.check_size(html)
        self.html = _out_of_archive(html if isinstance(html, str) else decode_html(html, content_type, url))
        limits.check_markup(self.html)
        self.url = url
        self.fetched_at = fetched_at
        self.tree = LexborHTMLParser(self.html, options=LexborDocumentOptions.WO_EVENTS)

    @classmethod
    def of(cls, response: Response) -> Self:
        fetched_at = None if SAVED_PAGE in response.headers else response.fetched_at
        return cls(response.body, response.url, response.headers.get("content-type"), fetched_at)

    def css(self, selector: str) -> list[LexborNode]:
        return self.tree.css(selector)

    def css_first(self, selector: str) -> LexborNode | None:
        return self.tree.css_first(selector)

    def text_of(self, selector: str) -> str | None:
        """The text of the first match, on one line."""
        node = self.css_first(selector)
        return (" ".join(node.text().split()) or None) if node else None

    def absolute(self, href: str) -> str | None:
        """A link's full address, if it is one that can be fetched."""
        try:
            url = urljoin(urljoin(self.url, self._base), href.strip())
        except ValueError:
            return None
        return url if url.startswith(("http://", "https://")) else None

    @cached_property
    def title(self) -> str | None:
        node = self._in_head("title") or self.css_first("title:not(svg title)")
        return (" ".join(node.text().split()) or None) if node else None

    @cached_property
    def titles(self) -> dict[str, str]:
        """All that the head calls the page, by selector."""
        stated = {
            'meta[property="og:title"]': self.meta.get("og:title"),
            "title": self.title,
            'meta[name="twitter:title"]': self.meta.get("twitter:title"),
        }
        return {selector: tidy(text[:MAX_TITLE_LENGTH]) for selector, text in stated.items() if text}

    @cached_property
    def text(self) -> str:
        return html_to_text(self.html)

    @cached_property
    def language(self) -> str | None:
        """The tag that the page declares, such as `en-GB`. It is often the template's, not the ad's."""
        return self.tree.root.attributes.get("lang") if self.tree.root else None

    @cached_property
    def meta(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for node in self.tree.tags("meta"):
            attributes = node.attributes
            name = attributes.get("property") or attributes.get("name")
            if name and (content := " ".join((attributes.get("content") or "").split())):
                found.setdefault(name.lower(), unescape(content))
        return found

    @cached_property
    def links(self) -> list[str]:
        return self._addresses("a[href]")

    @cached_property
    def feed_links(self) -> list[str]:
        return self._addresses(_FEEDS)

    @cached_property
    def canonical_url(self) -> str | None:
        node = self._in_head(_CANONICAL) or self.css_first(_CANONICAL)
        return self.absolute(href) if node and (href := node.attributes.get("href")) else None

    @cached_property
    def json_ld(self) -> list[dict[str, Any]]:
        """Each object at the top of a JSON-LD block or of its `@graph`, repaired where it is broken."""
        found = []
        for node in self.tree.tags("script"):
            if not _JSON_LD.search(node.attributes.get("type") or ""):
                continue
            text = node.text()
            if re.match(r"[\s\[{]*+&(?:quot|#34|#x22);", text):
                text = unescape(text)
            for item in _objects(loose_json.loads(text)):
                found += [item, *_objects(item["@graph"])] if "@graph" in item else [item]
        return found

    @cached_property
    def job_postings(self) -> list[Posting]:
        """The page's JobPostings: those in JSON-LD, and then those in microdata and RDFa."""
        named = {item["@id"]: item for item in self.json_ld if isinstance(item.get("@id"), str)}
        found = [
            Posting(_resolved(item, named), "$", "json-ld")
            for item in scripts.objects_in(self.json_ld)
            if is_a(item, "JobPosting")
        ]
        scopes = self.css(microdata.JOB_POSTINGS)[:MAX_POSTINGS] if "obPosting" in self.html else []
        for scope in scopes:
            attribute = "itemtype" if "itemtype" in scope.attributes else "typeof"
            item = microdata.read_item(scope)
            if len(scopes) == 1 and "description" not in item and self.tree.body:
                # A stray end tag has closed the scope early, and left its properties outside.
                item = microdata.read_item(self.tree.body, within=scope)
            found.append(Posting(item, f"[{attribute}*=JobPosting]", "html"))
        return found[:MAX_POSTINGS]

    @cached_property
    def lists_postings(self) -> bool:
        """Whether the page's only JobPostings are the items of a list."""
        lists = [item for item in self.json_ld if is_a(item, "ItemList")]
        listed = sum(is_a(item, "JobPosting") for item in scripts.objects_in(lists))
        return 0 < len(self.job_postings) <= listed

    @cached_property
    def app_state(self) -> dict[str, Any]:
        """The JSON that the page hands to its scripts, by the name that it has there."""
        return scripts.app_state(self.tree)

    def __repr__(self) -> str:
        return f"Document({self.url!r}, {len(self.html):,} characters, title={self.title!r:.80})"

    def _repr_html_(self) -> str:
        rows = [
            ("title", self.title),
            ("job_postings", [posting.data.get("title") for posting in self.job_postings]),
            ("json_ld", [item.get("@type") for item in self.json_ld]),
            ("app_state", list(self.app_state)),
            ("meta", list(self.meta)),
            ("feed_links", self.feed_links),
            ("links", f"{len(self.links):,}"),
            ("text", self.text),
        ]
        return html_table(
            f"{self.url or 'A page'} ({len(self.html):,} characters)", ("attribute", "holds"), rows
        )

    @cached_property
    def _base(self) -> str:
        node = self._in_head("base[href]")
        return (node.attributes["href"] or "") if node else ""

    def _in_head(self, selector: str) -> LexborNode | None:
        """A selector visits every element under its start, and the head has few."""
        return self.tree.head.css_first(selector) if self.tree.head else None

    def _addresses(self, selector: str) -> list[str]:
        hrefs = dict.fromkeys(node.attributes.get("href") for node in self.css(selector))
        return list(dict.fromkeys(url for href in hrefs if href and (url := self.absolute(href))))


def _out_of_archive(text: str) -> str:
    """Browsers save a page "as a single file" in MHTML, which is an e-mail whose first part is the page."""
    if not _ARCHIVE.match(text):
        return text
    import email

    try:
        parts = email.message_from_bytes(text.encode(errors="replace")).walk()
        page = next(part for part in parts if part.get_content_type() == "text/html")
    except StopIteration, RecursionError:
        raise TaskFailure("not_ad", "This web archive holds no page.") from None
    return decode_html(cast(bytes, page.get_payload(decode=True)), page["content-type"])


def is_a(item: dict[str, Any], *types: str) -> bool:
    """Whether a JSON-LD item has one of these schema.org types."""
    stated = item.get("@type") or item.get("type")
    return any(
        isinstance(name, str) and microdata.short_name(name).lower() in map(str.lower, types)
        for name in (stated if isinstance(stated, list) else [stated])
    )


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    for item in value if isinstance(value, list) else [value]:
        yield from (
            inner for inner in (item if isinstance(item, list) else [item]) if isinstance(inner, dict)
        )


def _resolved(item: dict[str, Any], named: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """A graph may describe the employer or the place elsewhere, and only point at it here."""
    return {
        key: named.get(str(value["@id"]), {}) | value if isinstance(value, dict) and "@id" in value else value
        for key, value in item.items()
    }
