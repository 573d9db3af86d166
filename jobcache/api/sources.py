"""A store's list of sources, as the methods that `Cache` has for it."""

# With this, `inspect.signature` and Jupyter's help need none of the names that are imported only for mypy.
from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

# Each method loads the broker only when it is called, as reading ads needs none of it.
if TYPE_CHECKING:
    import polars as pl

    from jobcache.api.collecting import Source
    from jobcache.broker.core import Broker
    from jobcache.broker.state.transaction import Transaction

type Sources = Source | Iterable[Source]
type Tags = str | Iterable[str]


class SourceList:
    """Wherever these methods take `sources`, each is a URL or a file of them."""

    if TYPE_CHECKING:

        @property
        def broker(self) -> Broker: ...

    def sources(self, tag: str | None = None) -> pl.DataFrame:
        """The sources that the store keeps, or those with a tag, each with its health and last change.

        `health` is ok, not read yet, paused, failing, degraded (over a fifth of its ads can't be read), fell
        (it lost most of its ads at once) or overdue. `last_change` is when one of its ads was last new,
        changed or closed.
        """
        import polars as pl

        from jobcache.broker.ads import sources as stored

        columns = {"url": pl.String, "tags": pl.List(pl.String), "health": pl.String, "open_ads": pl.Int64}
        times = {"last_read": "listed_at", "last_change": "last_change", "added_at": "added_at"}
        texts = dict.fromkeys(("problem", "adapter_id", "reads", "source_id"), pl.String)
        schema = columns | dict.fromkeys(times.values(), pl.Float64) | texts
        rows = [[row[name] for name in schema] for row in self.broker.read(stored.list_sources, tag)]
        moments = (pl.col(*times.values()) * 1e6).cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
        frame = pl.DataFrame(rows, schema, orient="row").with_columns(moments)  # type: ignore[arg-type]
        return frame.rename({"listed_at": "last_read"})

    def employers(self) -> pl.DataFrame:
        """The employers that were named to `collect`, the sources found for each, and why those or none."""
        import polars as pl

        from jobcache.broker.ads.employers import known_employers

        texts = {"name": pl.String(), "domain": pl.String(), "sources": pl.List(str), "why": pl.String()}
        schema = pl.Schema(texts | {"looked_at": pl.Datetime("us", "UTC")})
        rows = [
            (row.name, row.domain, row.sources, row.why, datetime.fromtimestamp(row.looked_at, UTC))
            for row in self.broker.read(known_employers)
        ]
        return pl.DataFrame(rows, schema, orient="row")

    def add_sources(self, sources: Sources, tags: Tags = ()) -> int:
        """Keep these sources for the next `collect()`, without reading them. Returns how many are new."""
        from jobcache.broker.ads import sources as stored

        def add(tx: Transaction, urls: list[str]) -> int:
            known = {source.source_id for source in stored.kept_sources(tx)}
            return len(set(stored.add_sources(tx, urls, tags=_listed(tags))) - known)

        return self.broker.write(add, _urls(sources))

    def tag_sources(self, sources: Sources, add: Tags = (), remove: Tags = ()) -> None:
        """Give these sources tags, or take tags away. A tag's case doesn't matter."""
        from jobcache.broker.ads import sources as stored

        self.broker.write(stored.tag_sources, _urls(sources), _listed(add), _listed(remove))

    def pause_sources(self, sources: Sources, reason: str = "paused by hand") -> None:
        """Skip these sources, and pages' embeds of them, until they are resumed. Their ads stay."""
        self.broker.write(_switch, _urls(sources), reason, paused=True)

    def resume_sources(self, sources: Sources, reason: str = "resumed by hand") -> None:
        """Read these paused sources again from now on."""
        self.broker.write(_switch, _urls(sources), reason, paused=False)

    def remove_sources(self, sources: Sources, *, with_ads: bool = False) -> int:
        """Take these sources off the list. Returns how many ads were deleted: none, unless `with_ads`."""
        from jobcache.broker.ads import sources as stored

        def remove(tx: Transaction, urls: list[str]) -> int:
            paused = [url for url in urls if not stored.find_source(tx, url, with_ads).removed_at]
            _switch(tx, paused, "the source was removed", paused=False)
            return stored.remove_sources(tx, urls, with_ads)

        return self.broker.write(remove, _urls(sources))


def _switch(tx: Transaction, urls: list[str], reason: str, paused: bool) -> None:
    from jobcache.broker.admin import controls
    from jobcache.broker.ads import sources as stored

    for source_id in {stored.find_source(tx, url).source_id for url in urls}:
        if (("source", source_id) in tx.switches) != paused:
            (controls.switch_off if paused else controls.switch_on)(tx, "source", source_id, reason)


def _urls(sources: Sources) -> list[str]:
    from jobcache.api.collecting import urls_of  # only now, as it loads the device

    return urls_of(sources)


def _listed(tags: Tags) -> list[str]:
    return [tags] if isinstance(tags, str) else list(tags)
