"""Cache: a store, its broker and a local device, wired together. The work itself is done elsewhere."""

# With this, `inspect.signature` and Jupyter's help need none of the names that are imported only for mypy.
from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from jobcache.api.sources import SourceList
from jobcache.contract import Adapter
from jobcache.contract.display import html_table
from jobcache.contract.enrichment import Grouping
from jobcache.store import Store

# Each call loads what it needs: `collect` should not wait for polars, nor `ads` for a fetcher.
if TYPE_CHECKING:
    import httpx
    import polars as pl

    from jobcache.api.collecting import Collected, Source
    from jobcache.api.explained import Explained
    from jobcache.api.importing import Imported
    from jobcache.api.operator import Operator
    from jobcache.api.rereading import Reread
    from jobcache.broker.core import Broker
    from jobcache.kit.careers.employer import Employer
    from jobcache.query.changes import Cursor
    from jobcache.query.export import Exported
    from jobcache.query.frames import When
    from jobcache.query.search import SearchIndex
    from jobcache.query.search.saved import SavedSearches
    from jobcache.query.snapshot import Snapshots
    from jobcache.tabular.tables import Table

type Path = str | os.PathLike[str]


def open(store: Path | None = None, *, create: bool = True, adapters: Iterable[Adapter] = ()) -> Cache:
    """Open a SQLite file, or a postgresql:// or cockroachdb:// URL. By default JOBCACHE_STORE, or jobs.db.

    `adapters` are your own, which need not be installed.
    """
    target = (os.environ.get("JOBCACHE_STORE") or "jobs.db") if store is None else store
    return Cache(Store(target, create=create), adapters)


class Cache(SourceList):
    """The ads of one store. Every read is as new as the store was when the call began."""

    def __init__(
        self, store: Store, adapters: Iterable[Adapter] = (), clock: Callable[[], float] = time.time
    ) -> None:
        self.store, self._adapters, self._clock = store, list(adapters), clock

    @cached_property
    def broker(self) -> Broker:
        """The broker that writes this store."""
        from jobcache.broker.core import Broker
        from jobcache.kit import registry

        # The first adapter that takes a URL wins. If two share an id, the user's wins.
        own = {adapter.spec.id: adapter.spec for adapter in self._adapters}
        specs = [*own.values(), *(spec for spec in registry.specs() if spec.id not in own)]
        return Broker(self.store, specs, clock=self._clock)

    def collect(
        self,
        sources: Source | Iterable[Source | Employer] | None = None,
        transport: httpx.BaseTransport | None = None,
        *,
        tag: str | None = None,
        whole: bool = False,
        keep_responses: bool | None = None,
        browser: bool = False,
        grouping: Grouping | Path | None = None,
        progress: bool | None = None,
    ) -> Collected:
        """Read these sources now: URLs, employers' names or domains, or files of them. One may fail alone.

        The store keeps its sources. With none named it reads them all, or those with a `tag`; named ones are
        given the `tag`. An ad whose list entry is unchanged is not read again, unless `whole` says so.
        `keep_responses` saves raw responses for `reread`, and the store remembers that choice. `browser`
        runs the scripts of pages that show nothing without them.
        """
        from jobcache.api.collecting import collect, set_keeping
        from jobcache.api.employers import EmployerSearch, named_in
        from jobcache.broker.enrichment import configuration
        from jobcache.device.scrape import rendering

        if grouping is not None:
            self.broker.write(configuration.configure, grouping=Grouping.load(grouping))
        if keep_responses is not None:
            set_keeping(self.broker, keep_responses)
        adapters = [*rendering(browser), *self._adapters]

        def read(urls: list[str] | None) -> Collected:
            return collect(self.broker, urls, transport, adapters, progress, tag=tag, whole=whole)

        search = EmployerSearch(self.broker, read, transport, browser, progress)
        return search.collect(None if sources is None else named_in(sources))

    def import_ads(
        self,
        file_or_frame: Table,
        seen_at: When | None = None,
        *,
        day_first: bool | None = None,
        progress: bool | None = None,
    ) -> Imported:
        """Add a dump from JobSpy, ats-scrapers or `export`, or any table with a URL and a title.

        The file's own dates are kept, and `seen_at` dates the rows that have none. A row with no date at
        all counts as seen now, and leaves an ad that the store already has alone. `day_first` says how to
        read 05/04/2025 if its column doesn't show it. Rows that can't be read are returned with reasons.
        """
        from jobcache.api.importing import import_ads

        return import_ads(self.broker, file_or_frame, seen_at, day_first, progress)

    def enrich(self, *, progress: bool | None = None, **settings: Any) -> dict[str, Any]:
        """Change `grouping`, `skills`, `pack` or `extract`, and do the work that follows.

        `skills` are your own, in any form that `annotate_ads` takes. Returns the work that is left.
        """
        from jobcache.api.collecting import work
        from jobcache.broker.enrichment import configuration

        if "grouping" in settings:
            settings["grouping"] = Grouping.load(settings["grouping"])
        if "skills" in settings:
            from jobcache.tabular.annotating import read_skills

            settings["skills"] = read_skills(settings["skills"] or {})
        self.broker.write(configuration.configure, **settings)
        work(self.broker.start_run([]), None, self._adapters, progress)
        return self.broker.read(configuration.waiting)

    def ads(self, fields: Sequence[str] | None = None, *, as_of: When | None = None) -> pl.DataFrame:
        """One row for each ad, the newest first. Name `fields` to leave the others out, which is quicker.

        `as_of` gives what the store showed at that time. A time without an offset is in UTC, and a date
        alone means the end of that day.
        """
        return self._snapshots.ads(fields, as_of)

    def roles(self, *, as_of: When | None = None) -> pl.DataFrame:
        """One row for each job, however many ads it has, now or `as_of` an earlier time."""
        return self._snapshots.roles(as_of)

    def sql(self, query: str, parameters: object = None, *, as_of: When | None = None) -> pl.DataFrame:
        """Run DuckDB SQL on the tables `ads`, `roles` and `changes`, now or `as_of` an earlier time.

        It reads a snapshot, so it can't change the store.
        """
        return self._snapshots.sql(query, parameters, as_of)

    def changes(
        self, after: Cursor = None, *, since: When | None = None, limit: int | None = None
    ) -> pl.DataFrame:
        """What happened to the ads, the oldest change first: cursor, at, ad_id, kind, field, before, after.

        A reader that passes the last `cursor` it saw as `after` misses nothing and sees nothing twice.
        `since` leaves out what happened before a date or time.
        """
        import polars as pl

        from jobcache.query.changes import read_changes

        return pl.concat(read_changes(self.store, after, since, limit))

    def export(
        self,
        path: Path,
        fields: Sequence[str] | None = None,
        status: str | None = None,
        *,
        as_of: When | None = None,
        after: Cursor = None,
    ) -> Exported:
        """Write the ads to a .parquet, .csv or .jsonl file, which may be `s3://bucket/key`.

        With the cursor `after`, only the ads that changed since are written, and one that is gone has the
        status `removed`. Returns how many were written, with the next cursor as its `.cursor`.
        """
        from jobcache.query.export import export

        return export(self._snapshots, path, fields, status, as_of, after)

    def explain(self, ad_id: str) -> Explained:
        """The votes, evidence and history of each cell. An ad's URL does as well as its id."""
        from jobcache.api.explained import Explained
        from jobcache.broker.ads.explain import explain

        return Explained(self.broker.read(explain, ad_id))

    def search(self, query: str, limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The open jobs that best match these words. A query may hold "phrases" and -exclusions.

        Filter by any column, as in `country_code="DE"`, or by `min_salary`, `posted_after`,
        `first_seen_after`, and `near` with `within_km`. A query has at most 1,000 characters.
        """
        return self._index.search(query, limit, **filters)

    def similar(self, ad_id: str, limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The other jobs that are most like this ad."""
        return self._index.similar(ad_id, limit, **filters)

    def recommend(self, ad_ids: Sequence[str], limit: int = 20, **filters: Any) -> pl.DataFrame:
        """Jobs for someone who liked these ads."""
        return self._index.recommend(ad_ids, limit, **filters)

    @cached_property
    def searches(self) -> SavedSearches:
        """Saved searches: `save`, `remove`, `to_frame`, and their `new` roles and `alerts`."""
        from jobcache.query.search.saved import SavedSearches

        return SavedSearches(self._index, self._clock)

    @cached_property
    def admin(self) -> Operator:
        """The operator's calls: add, pause, invite, vouch, revoke, roll_back, load_policy, undo and more."""
        from jobcache.api.operator import Operator

        return Operator(self.broker)

    def reread(self, adapter: str | None = None, *, apply: bool = False) -> Reread:
        """Read ads again from the responses that `collect(keep_responses=True)` kept. Nothing is fetched.

        Name the adapter that was fixed, or none for all. It shows what would change, unless told to `apply`.
        """
        from jobcache.api.rereading import reread

        return reread(self.broker, self._adapters, adapter, apply=apply)

    def backup(self, path: Path, *, overwrite: bool = False) -> None:
        """Copy the store into one SQLite file, while others go on using it."""
        from jobcache.store.backup import back_up

        back_up(self.store, path, overwrite=overwrite)

    def close(self) -> None:
        if snapshots := vars(self).pop("_snapshots", None):
            snapshots.close()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Cache({self.store.name!r})"

    def _repr_html_(self) -> str:
        return html_table(repr(self), ("call", "gives"), _CALLS)

    @cached_property
    def _snapshots(self) -> Snapshots:
        from jobcache.query.snapshot import Snapshots

        return Snapshots(self.store, self._clock)

    @cached_property
    def _index(self) -> SearchIndex:
        from jobcache.query.search import SearchIndex

        return SearchIndex(self._snapshots)


# Displaying never reads the store, so a Cache shows what it can be asked.
_CALLS = (
    ("collect(urls)", "reads boards, feeds and pages now, with a summary for each"),
    ("sources()", "the sources that the store keeps, with their health; collect() reads them all"),
    ("import_ads(file)", "adds a dump from JobSpy, ats-scrapers or any table"),
    ("ads(), roles()", "a polars frame with a row for each ad, or for each job"),
    ("sql(query)", "DuckDB on the tables ads, roles and changes"),
    ("changes(after), ads(as_of=)", "what changed since a cursor, and what the store showed on a date"),
    ("search(words), similar(ad_id)", "the best matching jobs"),
    ("explain(ad_id)", "each cell's votes, evidence and history"),
    ("export(path)", "Parquet, CSV or JSON Lines"),
    ("admin", "sources, devices, kill switches, rollback and policy"),
)
