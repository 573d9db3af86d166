"""Cache: a store, its broker and a local device, wired together. The work itself is done elsewhere."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from jobcache.broker.ads.explain import explain
from jobcache.broker.core import Broker
from jobcache.broker.enrichment import regrouping
from jobcache.contract import Adapter
from jobcache.contract.display import html_table
from jobcache.contract.enrichment import Grouping
from jobcache.kit import registry
from jobcache.store import Store

# Each call loads what it needs: `collect` should not wait for polars, nor `ads` for a fetcher.
if TYPE_CHECKING:
    import httpx
    import polars as pl

    from jobcache.api.collecting import Collected, Source
    from jobcache.api.explained import Explained
    from jobcache.api.operator import Operator
    from jobcache.query.search import SearchIndex
    from jobcache.query.snapshot import Snapshots

type Path = str | os.PathLike[str]


def open(store: Path | None = None, *, create: bool = True, adapters: Iterable[Adapter] = ()) -> Cache:
    """Open a SQLite file, or a postgresql:// or cockroachdb:// URL. By default JOBCACHE_STORE, or jobs.db.

    `adapters` are your own, which need not be installed.
    """
    target = (os.environ.get("JOBCACHE_STORE") or "jobs.db") if store is None else store
    return Cache(Store(target, create=create), adapters)


class Cache:
    """The ads of one store. Frames are snapshots, and are rebuilt only once the store has changed."""

    def __init__(
        self, store: Store, adapters: Iterable[Adapter] = (), clock: Callable[[], float] = time.time
    ) -> None:
        self.store, self._adapters = store, list(adapters)
        # Where two adapters take a URL the first wins, and where they share an id, so does the user's.
        own = {adapter.spec.id: adapter.spec for adapter in self._adapters}
        specs = [*own.values(), *(spec for spec in registry.specs() if spec.id not in own)]
        self.broker = Broker(store, specs, clock=clock)

    def collect(
        self,
        sources: Source | Iterable[Source],
        transport: httpx.BaseTransport | None = None,
        *,
        grouping: Grouping | Path | None = None,
        progress: bool | None = None,
    ) -> Collected:
        """Read these sources now: URLs, or files of them. One that fails doesn't stop the others."""
        from jobcache.api.collecting import collect

        if grouping is not None:
            self.broker.write(regrouping.configure, grouping=Grouping.load(grouping))
        return collect(self.broker, sources, transport, self._adapters, progress)

    def enrich(self, *, progress: bool | None = None, **settings: Any) -> dict[str, Any]:
        """Change `grouping`, `pack` or `extract`, and do the work that follows. Returns what is left."""
        from jobcache.api.collecting import work

        if "grouping" in settings:
            settings["grouping"] = Grouping.load(settings["grouping"])
        self.broker.write(regrouping.configure, **settings)
        work(self.broker.start_run([]), None, self._adapters, progress)
        return self.broker.read(regrouping.waiting)

    def ads(self, fields: Sequence[str] | None = None) -> pl.DataFrame:
        """One row for each ad, the newest first. Name `fields` to leave the others out, which is quicker."""
        return self._snapshots.ads(fields).clone()

    def roles(self) -> pl.DataFrame:
        """One row for each job, however many ads it has."""
        return self._snapshots.roles().clone()

    def sql(self, query: str, parameters: object = None) -> pl.DataFrame:
        """Run DuckDB SQL on a snapshot of the tables `ads` and `roles`. It can't change the store."""
        return self._snapshots.sql(query, parameters)

    def export(self, path: Path, fields: Sequence[str] | None = None, status: str | None = None) -> int:
        """Write the ads to a .parquet, .csv or .jsonl file. Returns how many."""
        from jobcache.query.export import export

        return export(self.store, path, fields, status)

    def explain(self, ad_id: str) -> Explained:
        """The votes, evidence and history of each cell. An ad's URL does as well as its id."""
        from jobcache.api.explained import Explained

        return Explained(self.broker.read(explain, ad_id))

    def search(self, query: str, limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The open jobs that best match these words. Filter by any column: `country_code="DE"`."""
        return self._index.search(self._snapshots.keyed(), query, limit, **filters)

    def similar(self, ad_id: str, limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The other jobs that are most like this ad."""
        return self._index.similar(self._snapshots.keyed(), ad_id, limit, **filters)

    def recommend(self, ad_ids: Sequence[str], limit: int = 20, **filters: Any) -> pl.DataFrame:
        """Jobs for someone who liked these ads."""
        return self._index.recommend(self._snapshots.keyed(), ad_ids, limit, **filters)

    @cached_property
    def admin(self) -> Operator:
        """The operator's calls: add, pause, invite, vouch, revoke, roll_back, load_policy, undo and more."""
        from jobcache.api.operator import Operator

        return Operator(self.broker)

    def backup(self, path: Path, *, overwrite: bool = False) -> None:
        """Copy the store into one SQLite file, while others go on using it."""
        from jobcache.store.backup import back_up

        back_up(self.store, path, overwrite=overwrite)

    def close(self) -> None:
        if snapshots := vars(self).pop("_snapshots", None):
            snapshots.clear()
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

        return Snapshots(self.store)

    @cached_property
    def _index(self) -> SearchIndex:
        from jobcache.query.search import SearchIndex

        return SearchIndex(self.store)


# Displaying never reads the store, so a Cache shows what it can be asked.
_CALLS = (
    ("collect(urls)", "reads boards, feeds and pages now, with a summary for each"),
    ("ads(), roles()", "a polars frame with a row for each ad, or for each job"),
    ("sql(query)", "DuckDB on the tables ads and roles"),
    ("search(words), similar(ad_id)", "the best matching jobs"),
    ("explain(ad_id)", "each cell's votes, evidence and history"),
    ("export(path)", "Parquet, CSV or JSON Lines"),
    ("admin", "sources, devices, kill switches, rollback and policy"),
)
