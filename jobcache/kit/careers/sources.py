"""From an employer's page to its ads: the boards that it uses, else the ads that it lists or holds."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from jobcache.contract import (
    BadInput,
    Delegate,
    Discovery,
    Env,
    Response,
    TaskFailure,
    host_of,
    normalize_url,
    public_url,
)
from jobcache.kit import registry
from jobcache.kit.base.answers import checked, fetch_document
from jobcache.kit.base.xmlstream import reader_of_response
from jobcache.kit.careers import boards, lists
from jobcache.kit.careers.employer import Employer
from jobcache.kit.careers.guessing import guess_boards
from jobcache.kit.careers.inline import inline_jobs
from jobcache.kit.careers.links import (
    is_ad_address,
    is_careers_address,
    is_home_address,
    is_in_jobs_folder,
    is_within,
    names_jobs,
    resolved,
    site_name,
)
from jobcache.kit.careers.systems import system_at
from jobcache.kit.html.document import Document
from jobcache.kit.html.layout import Layout
from jobcache.kit.page.kinds import OtherPage, check_not_challenge, other_kind, says_no_openings
from jobcache.kit.vocabulary.pages import mentions, names_occupation, word_key

MAX_PAGES = 6  # the given page, and those behind its "Careers" links
MAX_SISTERS = 30  # lists of one department or office each
FEATURED = 6  # Up to this many ads beside a link to all of them are only a selection.
OWN_LIST = 3  # This is the promise, or score, of a link such as "Open roles" on the employer's own site.
NO_OPENINGS = "The page says that there are no openings."

# Fetches a page. The browser's version also runs its scripts.
type Fetch = Callable[[str], Response]


@dataclass
class Found:
    """A source's ads or boards, and the page that gave them."""

    page_url: str
    discovery: Discovery


def discover(source: str, env: Env, fetch: Fetch | None = None) -> Discovery:
    """Find the ads behind an address that is not itself one ad. A failure says what was seen instead."""
    found = explore(source, env, fetch)
    if found.discovery.urls and not is_within(found.page_url, source):  # ads must be on their source's site
        return _delegated(Delegate(url=public_url(found.page_url), adapter_id="page"))
    return found.discovery


def explore(source: str, env: Env, fetch: Fetch | None = None) -> Found:
    """Like `discover`, but it also tells on which page the walk ended."""
    try:
        response = checked(env.fetch(source))
    except TaskFailure as failure:
        if failure.code != "too_large":
            raise
        # Only XML is this large. `xmljobs` streams it, and passes on what is not its own.
        return Found(source, _delegated(Delegate(url=public_url(source), adapter_id="xmljobs")))
    owners = (family.id for family in boards.families() if family.owns(source))
    if reader := reader_of_response(response) or next(owners, None):
        return Found(source, _delegated(Delegate(url=public_url(source), adapter_id=reader)))
    return _Walk(source, env, fetch or env.fetch).run()


def has_several_jobs(page: Document) -> bool:
    """Whether a page that reads like an ad is a careers page all the same."""
    if not is_careers_address(page.url):
        return not page.job_postings and not is_ad_address(page.url) and len(inline_jobs(page)) > 1
    heads = [word_key(title) for title in page.titles.values()]
    if len(lists.ads_in(page, only_sure=True)) > 1 or len(jobs := inline_jobs(page)) > 1:
        return True
    # A page's only job may be replaced by another, so it must not take the page's own address.
    is_for_any_job = any(mentions("many_jobs+working", head) for head in heads) and not page.job_postings
    return is_for_any_job and bool(
        jobs or lists.ads_in(page, only_sure=True) or boards.boards_in(page, boards.addresses_in(page))
    )


@dataclass
class _Walk:
    """The pages of one site, from the given one towards its list of ads."""

    source: str
    env: Env
    fetch: Fetch
    waiting: dict[str, float] = field(default_factory=dict)  # each link that may lead on, and its promise
    tried: set[str] = field(default_factory=set)
    best: Found | None = None
    reasons: list[TaskFailure] = field(default_factory=list)  # the most telling first
    linked_boards: list[boards.Board] = field(
        default_factory=list
    )  # under other names, so only a last resort
    is_drawn_by_scripts: bool = False
    met_an_empty_list: bool = False  # a page that calls itself the careers page, and lists nothing

    def run(self) -> Found:
        first = Document.of(checked(self.fetch(self.source)))
        self.tried = {normalize_url(self.source)}
        for page in self._pages(first):
            if found := self._visit(page):
                return found
        if self.best and self.best.discovery.complete and not is_home_address(self.best.page_url):
            return self.best
        if not self.best and (used := self._boards(first, self.linked_boards, has_ads=False)):
            return Found(first.url, _delegated(*(board.delegate for board in used)))
        listed = len(self.best.discovery.urls) if self.best else 0
        # A sitemap holds the whole site, which is more than a search page was asked for.
        if (not listed or is_careers_address(self.source)) and (
            sitemap := _sitemap(first.url, listed, self.env)
        ):
            return Found(first.url, _delegated(sitemap))
        if self.best:
            return self.best
        if elsewhere := lists.ads_elsewhere(first):
            return Found(
                first.url, Discovery(urls=elsewhere, complete=False, note="The ads are on another site.")
            )
        raise self._failure()

    def _pages(self, first: Document) -> Iterator[Document]:
        yield first
        while self.waiting and len(self.tried) < MAX_PAGES:
            url = max(self.waiting, key=self.waiting.__getitem__)
            del self.waiting[url]
            try:
                if normalize_url(url) not in self.tried:
                    self.tried.add(normalize_url(url))
                    yield Document.of(checked(self.fetch(url)))
            except BadInput:
                continue
            except TaskFailure as failure:
                if failure.code != "not_found":
                    self.reasons.append(failure)

    def _visit(self, page: Document) -> Found | None:
        """The answer, if this page settles it. A partial answer is kept in `best`."""
        self.tried.add(normalize_url(page.url))
        addresses, ads = boards.addresses_in(page), lists.ads_in(page)
        named, onward = boards.boards_in(page, addresses), dict(self._onward(page))
        has_own_list = any(promise >= OWN_LIST for promise in onward.values())
        if has_own_list and not any(board.is_sure for board in named):
            self.linked_boards, named = self.linked_boards or named, []
        if used := self._boards(page, named, has_ads=bool(ads)):
            return Found(page.url, _delegated(*(board.delegate for board in used)))
        if not ads and (feed := _feed(page, self.env)):
            return Found(page.url, _delegated(feed))
        if ads:
            return self._take_list(page, self._with_sister_lists(page), onward)
        if hinted := boards.families_hinted(addresses):
            guessed = guess_boards(Employer(site_name(page.url), host_of(page.url)), self.env, hinted).boards
            if guessed:
                return Found(page.url, _delegated(*(board.delegate for board in guessed)))
        if jobs := inline_jobs(page):
            return self._take_list(page, Discovery(urls=list(jobs), complete=True), onward)
        if used := self._boards(page, boards.boards_in_scripts(page, self.env), has_ads=False):
            return Found(page.url, _delegated(*(board.delegate for board in used)))
        self._note_why_empty(page, list(addresses))
        self.waiting |= onward
        return None

    def _boards(self, page: Document, named: list[boards.Board], *, has_ads: bool) -> list[boards.Board]:
        if own := boards.boards_on_own_domain(page, self.env):
            return own
        if len(named) == 1 and named[0].is_sure and named[0].family.owns(named[0].url) and not has_ads:
            return named  # its own reading will tell if it is gone, so it is not asked twice
        if has_ads:  # the page's own list beats a link to another firm's board
            named = [board for board in named if board.is_sure]
        alive, failure = boards.answering(named, self.env)
        self.reasons += [failure] if failure else []
        return alive

    def _with_sister_lists(self, page: Document) -> Discovery:
        """A site may have a list for each department or office, and none of all its ads."""
        folder = _folder_of(page.url)
        sisters = [
            url for url, promise in self.waiting.items() if promise >= OWN_LIST and _folder_of(url) == folder
        ]
        parts = [lists.whole_list(page, self.env)]
        if is_careers_address(page.url) or not sisters:
            return parts[0]
        for url in sisters[:MAX_SISTERS]:
            del self.waiting[url]
            try:
                parts.append(lists.whole_list(fetch_document(self.env, url), self.env))
            except TaskFailure as failure:
                if failure.code != "not_found":
                    parts.append(Discovery(complete=False, note=f"One list failed. {failure}"[:1000]))
        notes = [part.note for part in parts if not part.complete]
        notes += [f"Only {MAX_SISTERS} of the site's lists are read."] * (len(sisters) > MAX_SISTERS)
        urls = {normalize_url(url): url for part in parts for url in part.urls}
        return Discovery(urls=list(urls.values()), complete=not notes, note=next(iter(notes), None))

    def _take_list(self, page: Document, listed: Discovery, onward: dict[str, float]) -> Found | None:
        fuller = {
            url: promise
            for url, promise in onward.items()
            if promise >= OWN_LIST or is_home_address(page.url)
        }
        known = len(self.best.discovery.urls) if self.best else 0
        if fuller and len(listed.urls) <= FEATURED:
            self.waiting |= fuller
        elif listed.complete and len(listed.urls) >= known:
            return Found(page.url, listed)
        if len(listed.urls) > known:
            self.best = Found(page.url, listed)
        return None

    def _onward(self, page: Document) -> Iterator[tuple[str, float]]:
        """Frames, and links such as "Careers". Each has its promise."""
        promises: dict[str, float] = {}
        for node in page.css(f'{lists.LINKS}, iframe, meta[http-equiv="refresh" i]')[: lists.MAX_LINKS]:
            url = page.absolute(_target_of(node))
            with suppress(BadInput):
                if url and normalize_url(url) not in self.tried:
                    said = word_key(node.text(separator=" ")[:200])
                    promise = _promise(url, said, page.url, is_frame=node.tag in ("iframe", "meta"))
                    promises[url] = max(promise, promises.get(url, 0))
        for url, promise in promises.items():
            system = system_at(host_of(url))
            if system and (names_jobs(url) if system.kind == "sites" else promise):
                self.reasons.insert(
                    len(self.reasons) * (system.kind == "sites"), _unread(system.why_unread(url))
                )
            if promise and (not system or system.kind == "unread"):
                yield url, promise

    def _note_why_empty(self, page: Document, addresses: list[str]) -> None:
        for address in addresses:
            if (system := system_at(address.split("/")[2])) and system.kind != "sites":
                self.reasons.append(_unread(system.why_unread(address)))
                break
        if documents := lists.ads_in_documents(page):
            why = f"Its ads are PDF or Word files, which no adapter reads: {documents[0]}"
            self.reasons.append(_unread(why))
        layout = Layout(page.tree)
        try:
            check_not_challenge(page, layout)
        except OtherPage as challenge:
            self.reasons.append(challenge)
            return
        is_empty = sum(len(line.text) - line.linked for line in layout.lines) < 200
        kind = other_kind(page, layout, is_empty=is_empty)
        if kind in ("login", "consent", "maintenance"):
            self.reasons.append(OtherPage(kind))
        elif says_no_openings(layout) and not self.reasons and not _hides_script_list(page):
            self.best = self.best or Found(page.url, Discovery(urls=[], complete=True, note=NO_OPENINGS))
        self.is_drawn_by_scripts |= kind == "shell"
        self.met_an_empty_list |= kind != "shell" and _is_headed_as_careers(page)

    def _failure(self) -> TaskFailure:
        if self.reasons:
            return self.reasons[0]
        is_rendered = self.fetch != self.env.fetch
        seen = "The page is an empty shell that only scripts fill. " if self.is_drawn_by_scripts else ""
        advice = "" if is_rendered else " If a script draws its list, read it with the browser option."
        failure = TaskFailure(
            "not_found", f"{seen}Found no board, feed, sitemap or ad at {self.source}.{advice}"
        )
        if self.met_an_empty_list and not self.is_drawn_by_scripts:
            failure.kind = "empty_list"  # so the ads that it once listed are asked whether they have closed
        return failure


def _is_headed_as_careers(page: Document) -> bool:
    heads = [*page.titles.values(), page.text_of("h1") or ""]
    return any(mentions("many_jobs+working", word_key(head)) for head in heads)


def _folder_of(url: str) -> str:
    return url.partition("?")[0] if "?" in url else url.rstrip("/").rpartition("/")[0]


def _target_of(node: LexborNode) -> str:
    attributes = node.attributes
    if node.tag == "meta":  # content="0; url=/jobs"
        return (attributes.get("content") or "").partition("=")[2].strip("'\" ")
    return lists.target_of(node) or attributes.get("data-src") or attributes.get("src") or ""


def _promise(url: str, said: str, page_url: str, *, is_frame: bool) -> float:
    """How likely a link is to lead to the list of ads. Zero if it is not worth a request."""
    system = system_at(host_of(url))
    if system and system.kind != "sites":
        return 0 if host_of(url).startswith("www.") and is_home_address(url) else 4
    is_own = is_within(url, page_url) or site_name(page_url) in host_of(url)
    if is_frame:  # Site builders put pasted code in a frame, on a host that they name after the site.
        return 4 if names_jobs(url) else 0.5 * (is_own and names_jobs(page_url))
    is_short = said.count(" ") < 7 and not mentions("unsolicited+about_jobs+login", said)
    says_careers = is_short and (names_jobs(said) or mentions("working+many_jobs", said))
    says_list = (
        is_short
        and mentions("many_jobs", said)
        and (mentions("to_list", said) or not mentions("working", said))
    )
    address = url.partition("?")[0].partition("#")[0]
    is_section = is_careers_address(address) and names_jobs(address)
    if not (
        says_list
        or (is_own and says_careers)
        or (is_section and (is_own or says_careers or names_occupation(said)))
    ):
        return 0
    is_jobs_section = is_section and is_in_jobs_folder(address.rstrip("/") + "/x")
    promise = 2 * says_list + is_jobs_section + 0.5 * (is_section + says_careers) - 0.3 * ("?" in url)
    return promise + 1 if is_own else min(promise, OWN_LIST - 0.5)


def _unread(why: str) -> TaskFailure:
    return TaskFailure("unread_system", why)


def _hides_script_list(page: Document) -> bool:
    """Some pages hold "No open positions" ready, and let a script replace it with the list."""
    return (
        page.css_first('[class*="job" i][class*="loading" i], [id*="job" i][class*="spinner" i]') is not None
    )


def _delegated(first: Delegate, *more: Delegate) -> Discovery:
    return Discovery(complete=False, delegate=first, more_delegates=list(more))


def _feed(page: Document, env: Env) -> Delegate | None:
    """Most sites' feed is their blog's, so only one counts that has ads, and whose address says so."""
    for url in page.feed_links:
        if names_jobs(url) and "comments" not in url:
            with suppress(TaskFailure, BadInput):
                found = registry.adapters()["feed"].discover(url, env)
                if found.delegate or any("#comment" not in ad for ad in found.urls):
                    return found.delegate or Delegate(url=public_url(url), adapter_id="feed")
    return None


def _sitemap(page_url: str, to_beat: int, env: Env) -> Delegate | None:
    named: list[str] = []
    with suppress(TaskFailure):
        robots = checked(env.fetch(resolved(page_url, "/robots.txt"))).body.decode(errors="replace")
        named = re.findall(r"(?im)^sitemap:[ \t]*(https?://\S+)", robots)
    for url in sorted(named, key=lambda url: not names_jobs(url))[:3] or [resolved(page_url, "/sitemap.xml")]:
        with suppress(TaskFailure, BadInput):
            found = registry.adapters()["sitemap"].discover(url, env)
            if found.delegate or len(found.urls) > to_beat:
                return found.delegate or Delegate(url=public_url(url), adapter_id="sitemap")
    return None
