"""Workbench: a recording, a folder of fixtures, and the calls between them. Each can be run again."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from jobcache.contract import Adapter, BadInput, Env, TaskFailure, public_url
from jobcache.contract.display import html_table
from jobcache.contract.urls import split_secret
from jobcache.device.env import open_env
from jobcache.device.net.network import NetworkTransport
from jobcache.kit import registry, testing
from jobcache.kit.html import select
from jobcache.kit.recording import Recorded, Recorder, Recording, Replay
from jobcache.kit.registry import Named
from jobcache.kit.testing import comparison
from jobcache.kit.testing.conformance import never_chosen
from jobcache.kit.testing.exchange import Request
from jobcache.kit.testing.fixtures import Fixture, changes, find_fixtures
from jobcache.kit.testing.saving import save_fixture
from jobcache.lab.workbench.fetched import Fetched, Table
from jobcache.lab.workbench.results import Discovered, Observed, Origin, Saved

_DATA = re.compile(r"html|json|(?<!svg\+)xml")


class Workbench:
    """Answers come from the HAR file `recording`. Only if `live` is what it lacks fetched, once, and added.

    `recording` may also be a folder of fixtures, or saved bodies by their URL: `{url: "list.json"}`.
    An adapter is a class, an instance, an installed id or a file. `transport` replaces the network.
    """

    def __init__(
        self,
        recording: Recorded | None = None,
        *,
        live: bool = False,
        fixtures: str | os.PathLike[str] = "tests/fixtures",
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        if not (live or recording):
            raise BadInput('Name a recording to replay, or record one: Workbench("acme.har", live=True).')
        self.recording = Recording(recording) if live or not recording else Replay(recording).recording
        self.live, self.fixtures = live, Path(fixtures).expanduser().absolute()
        self._network = transport or NetworkTransport()

    def fetch(self, url: str, *, json: Any = None, headers: dict[str, str] | None = None) -> Fetched:
        """GET a URL, or POST `json` to it, as an adapter would."""
        with self._reading(url) as (env, transport):
            return Fetched(env.fetch(split_secret(url)[0], json=json, headers=headers), Origin.of(transport))

    def requests(self, containing: str = "") -> Table:
        """The recording's pages, JSON and XML; with `containing`, those whose body has that text."""
        wanted = containing.casefold()
        rows = [
            (f"bench.fetch({_arguments(each.request)})", each.status, kind, f"{len(each.body or b''):,}")
            for each in self.recording
            if _DATA.search(kind := each.headers.get("content-type", "").partition(";")[0])
            and wanted in (each.body or b"").decode(errors="replace").casefold()
        ]
        return Table(f"Recorded answers: {len(rows):,}", ("code", "status", "type", "bytes"), rows)

    def forget(self, url: str) -> None:
        """Drop a URL from the recording, so that it is fetched again."""
        if not self.live:
            raise BadInput("Only a live Workbench changes its recording.")
        self.recording.forget(url)
        self.recording.save()

    def discover(self, adapter: Named | None, source: str) -> Discovered:
        """A source's ads. None stands for the installed adapter that takes the address."""
        given, source = source, split_secret(source)[0]
        chosen = _chosen(adapter, source)
        with self._reading(given) as (env, transport):
            answer = _answer(lambda: chosen.discover(source, env))
        return Discovered(chosen.spec, source, answer, Origin.of(transport), never_chosen(chosen, source))

    def observe(self, adapter: Named | None, url: str, *, source: str | None = None) -> Observed:
        """Read one ad; with `source`, as a part of that list. The adapter's own exceptions are raised."""
        url = public_url(url)
        chosen = _chosen(adapter, source or url)
        matches: dict[tuple[str, str], bool] = {}
        with self._reading(source) as (env, transport), select.matches.set(matches):
            answer = _answer(lambda: chosen.observe(url, env))
        unmatched = [named for named, matched in matches.items() if not matched]
        return Observed(
            chosen.spec, url, answer, Origin.of(transport), never_chosen(chosen, source or url), unmatched
        )

    def save(
        self,
        adapter: Named,
        case: str,
        url: str | None = None,
        *,
        source: str | None = None,
        pages: int | None = None,
        accept: bool = False,
        synthetic: bool | None = None,
    ) -> Saved:
        """Save a fixture. If it expects something else already, show how. Only `accept` changes that.

        With `source`, it holds the list too: its first `pages`, or as many as the recording has.
        """
        chosen = registry.load(adapter)
        invented = self.recording.synthetic if synthetic is None else synthetic
        with self._reading(source) as (env, transport):
            fixture = save_fixture(
                self.fixtures,
                case,
                chosen,
                env,
                public_url(url) if url else None,
                pages=pages,
                synthetic=invented,
                overwrite=accept,
            )
        result = fixture.run(chosen)
        differing = changes(fixture.expected, result)
        if accept:
            fixture.accept(chosen)
        return Saved(fixture, result, differing, accept, Origin.of(transport))

    def check(self, adapter: Named) -> testing.Conformance:
        """Try the contract's acceptance list on the adapter's fixtures. The result is true if all holds."""
        chosen = registry.load(adapter)
        return testing.check(chosen, self._fixtures_of(chosen))

    def compare(self, new: Named, old: Named | None = None) -> comparison.Comparison:
        """What changes across all fixtures. Without `old`, what they expect stands for the old version."""
        chosen = registry.load(new)
        return comparison.compare(chosen, registry.load(old) if old else None, self._fixtures_of(chosen))

    def __repr__(self) -> str:
        place = self.recording.path.name if self.recording.path else "memory"
        if self.live:
            return f"Workbench: LIVE. What {place} lacks is fetched once, and recorded there."
        return f"Workbench: offline. It replays {place}{' (invented data)' * self.recording.synthetic}."

    def _repr_html_(self) -> str:
        return html_table(repr(self), ("call", "gives"), _CALLS)

    def _fixtures_of(self, adapter: Adapter) -> list[Fixture]:
        if found := find_fixtures(self.fixtures, adapter.spec.id):
            return found
        raise BadInput(
            f'{self.fixtures / adapter.spec.id} holds no fixture. Save one: save(adapter, "open", url).'
        )

    @contextmanager
    def _reading(self, source: str | None) -> Iterator[tuple[Env, Replay]]:
        """A new Env for each call, so that nothing which older code computed is still cached."""
        with (
            Recorder(self.recording, self._network, once=True)
            if self.live
            else Replay(self.recording) as transport
        ):
            address, secret = split_secret(source) if source else (None, "")
            yield open_env(address, transport, secret), transport


def _answer[T](call: Callable[[], T]) -> T | TaskFailure:
    """A TaskFailure is a result to look at. Any other exception is a bug, and keeps its traceback."""
    try:
        return call()
    except TaskFailure as failure:
        return failure


def _arguments(request: Request) -> str:
    return f"{request.url!r}, json={json.loads(request.body)!r}" if request.body else repr(request.url)


def _chosen(adapter: Named | None, url: str) -> Adapter:
    return registry.load(adapter) if adapter else registry.chain(url)[0]


_CALLS = (
    ("fetch(url)", "what a page or an API offers, with select(css) and find(text)"),
    ("requests(text)", "the recorded answers that hold a text, such as those in a browser's export"),
    ("discover(adapter, source)", "the URLs of a source's ads"),
    ("observe(adapter, url)", "one ad's fields, each beside its evidence"),
    ("save(adapter, case, url)", "a fixture that pytest finds"),
    ("check(adapter)", "the conformance check, on its fixtures"),
    ("compare(new, old)", "what changed, and each field's fill rate"),
)
