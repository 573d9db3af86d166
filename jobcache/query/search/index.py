"""Queries: an ad's score by words, from 0 to 1, is added to its cosine, and each role shows its best ad."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

import polars as pl
from tantivy import Query, Searcher

from jobcache.contract import BadInput, TaskFailure
from jobcache.query.search import text
from jobcache.query.search.filters import tests_of
from jobcache.query.search.words import Wanted, parse_query, without_exclusions
from jobcache.query.snapshot import Snapshot, Snapshots
from jobcache.query.texts import with_texts
from jobcache.store.ads import current_id, read_ads
from jobcache.store.enrichment import read_settings

if TYPE_CHECKING:
    from jobcache.query.search.vectors import VectorIndex

MAX_LIKED_ADS = 200  # the last ones count
MIN_COSINE = 0.35  # below it, an ad has nothing to do with the query

_FEW_ADS = 20_000  # up to this many can be named to the text index, instead of sifting its hits
_HITS_WITH_VECTORS = 2_000  # ads further down by words are scored by their cosine alone
_NEWNESS = pl.coalesce("posted_at", pl.col("first_seen").cast(pl.Date))


class SearchIndex:
    """One store's search. Every answer is as new as the store was when the call began."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots, self.store = snapshots, snapshots.store
        self._text = text.TextIndex(self.store)
        self._vectors: tuple[str, VectorIndex] | None = None

    def search(self, query: str, limit: int = 20, *, semantic: bool = True, **filters: Any) -> pl.DataFrame:
        """The roles that fit a query. With no words, the newest that pass the filters.

        Where the store has embeddings, the query is embedded in this process, unless `semantic` is off.
        """
        wanted = parse_query(query)
        _check_limit(limit)

        def find(ads: _Ads) -> pl.DataFrame:
            if not (wanted.words or wanted.phrases):
                return ads.best(ads.newest(wanted, query), limit)
            vectors = self._embeddings() if semantic else None
            scored = ads.by_words(wanted, _HITS_WITH_VECTORS if vectors else limit)
            if vectors:
                scored = _plus(scored, _cosines(vectors, query), ads.without_words(wanted), MIN_COSINE)
            return ads.best(scored, limit)

        return self._read(find, filters)

    def similar(self, ad_id: str, limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The other roles that are most like this ad."""
        return self.recommend([ad_id], limit, **filters)

    def recommend(self, ad_ids: Iterable[str], limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The roles most like these ads, less their own. It runs no model."""
        _check_limit(limit)
        liked = self._known([ad_ids] if isinstance(ad_ids, str) else list(ad_ids))

        def find(ads: _Ads) -> pl.DataFrame:
            examples, vectors = ads.snapshot.look_up(liked), self._embeddings()
            ads.allowed = ads.allowed.filter(~pl.col("role_id").is_in(examples["role_id"].implode()))
            query = text.like(ads.searcher(), with_texts(self.store, examples.tail(MAX_LIKED_ADS)))
            scored = ads.scored(query, _HITS_WITH_VECTORS if vectors else limit)
            if vectors and (centre := vectors.centre(liked)) is not None:
                scored = _plus(scored, vectors.cosines(centre), ads.allowed, 0)
            return ads.best(scored, limit)

        return self._read(find, filters)

    def read_matches[T](
        self, query: str, filters: Mapping[str, Any], use: Callable[[Snapshot, pl.DataFrame], T]
    ) -> T:
        """Call `use` with every ad that has all the words and passes the filters, the best first.

        The frame has `ad_id`, `role_id` and `score`, and belongs to the snapshot that comes with it.
        """
        wanted = parse_query(query)

        def find(ads: _Ads) -> T:
            if wanted.words or wanted.phrases:
                scored = ads.scored(text.matching(wanted, len(wanted.words)), None)
            else:
                scored = ads.newest(wanted, query)
            return use(ads.snapshot, _ranked(scored).select("ad_id", "role_id", "score"))

        return self._read(find, filters)

    def _read[T](self, find: Callable[[_Ads], T], filters: Mapping[str, Any]) -> T:
        tests = tests_of({"status": "open", **filters})

        def read(snapshot: Snapshot) -> T:
            try:
                return find(_Ads(snapshot, self._text, tests))
            except BadInput:
                raise
            except ValueError:  # tantivy raises this for a damaged file.
                self._text.discard()
                return find(_Ads(snapshot, self._text, tests))

        return self._snapshots.read(read)

    def _known(self, ad_ids: list[str]) -> list[str]:
        """Today's id of each of these ads."""
        with self.store.read() as db:
            found = read_ads(db, ad_ids)
            current = [ad_id if ad_id in found else current_id(db, ad_id) for ad_id in ad_ids]
            for ad_id in {*current} - found.keys():
                if not read_ads(db, [ad_id]):
                    raise BadInput(f"There is no ad {ad_id!r:.80} in {self.store.name}.")
        return current

    def _embeddings(self) -> VectorIndex | None:
        with self.store.read() as db:
            if not read_settings(db).pack:
                return None
            from jobcache.query.search.vectors import VectorIndex  # only now, as it loads numpy

            version = self.store.version(db)
            if not self._vectors or self._vectors[0] != version:
                self._vectors = version, VectorIndex(db, self._vectors[1] if self._vectors else None)
        return self._vectors[1] if self._vectors[1].exists else None


class _Ads:
    """The ads of one snapshot that pass one query's filters. Scoring them adds a column `score`."""

    def __init__(self, snapshot: Snapshot, index: text.TextIndex, tests: list[pl.Expr]) -> None:
        self.snapshot = snapshot
        self.searcher: Callable[[], Searcher] = cache(lambda: index.searcher(snapshot.position))
        needed = {name for test in tests for name in test.meta.root_names()}
        self._all = snapshot.kept_columns(["key", "ad_id", "role_id", *needed])
        self.allowed = self._all.lazy().filter(True, *tests).select("key", "ad_id", "role_id").collect()

    def newest(self, wanted: Wanted, query: str) -> pl.DataFrame:
        """Answer a query that has no words with the newest ads. One of signs alone finds nothing."""
        ads = self.without_words(wanted) if wanted.excluded or not query.strip() else self.allowed.clear()
        dated = ads.join(
            self.snapshot.kept_columns(dates := ["key", "posted_at", "first_seen"]).select(dates), "key"
        )
        newness = pl.struct(_NEWNESS, pl.col("first_seen").alias("seen")).rank("min") / pl.len()
        return dated.select(*ads.columns, score=newness.cast(pl.Float32))

    def without_words(self, wanted: Wanted) -> pl.DataFrame:
        """The ads that meet the query's phrases and exclusions, which even a near vector must."""
        ads = self.allowed
        if wanted.phrases:
            ads = ads.join(
                text.hits(self.searcher(), text.matching(Wanted((), wanted.phrases, ()), 0)), "key", "semi"
            )
        if wanted.excluded:
            ads = ads.join(text.hits(self.searcher(), text.any_of(wanted.excluded)), "key", "anti")
        return ads

    def by_words(self, wanted: Wanted, roles: int) -> pl.DataFrame:
        """Ads with all the words or, if there are none, with as many as any has, if that is most of them."""
        having = cache(lambda least: self.scored(text.matching(wanted, least), roles))
        count = len(wanted.words)
        fewer = range(count - 1, count // 2, -1)
        if having(count).is_empty() and fewer:
            count = fewer[bisect_left(fewer[:-1], True, key=lambda least: not having(least).is_empty())]
        return having(count)

    def scored(self, query: Query, roles: int | None) -> pl.DataFrame:
        """The best hits of at least this many roles, if there are so many, or with None all hits."""
        count, is_narrowed = roles and 8 * roles, False
        while True:
            hits = text.hits(self.searcher(), query, count)
            found = self.allowed.filter(pl.col("key").is_in(hits["key"].implode())).join(hits, "key")
            if not (count and roles) or len(hits) < count or found["role_id"].n_unique() >= roles:
                return found.with_columns(pl.col("score") / pl.col("score").max())
            if len(self.allowed) <= _FEW_ADS and not is_narrowed:
                query, is_narrowed = text.among(query, self.allowed["key"].to_list()), True
            else:
                count *= 8

    def best(self, scored: pl.DataFrame, limit: int) -> pl.DataFrame:
        """The whole row of the best ad of each of the best roles."""
        top = _ranked(scored).unique("role_id", keep="first", maintain_order=True).head(limit)
        members = self._all["role_id"].filter(self._all["role_id"].is_in(top["role_id"].implode()))
        extra = top.join(members.value_counts(name="ads"), "role_id").select(
            "ad_id", "score", pl.col("ads").cast(pl.Int64)
        )
        found = with_texts(self.snapshot.store, self.snapshot.look_up(top["ad_id"].to_list()))
        return found.join(extra, "ad_id", maintain_order="left")


def _ranked(scored: pl.DataFrame) -> pl.DataFrame:
    return scored.sort("score", "ad_id", descending=[True, False])


def _plus(scored: pl.DataFrame, cosines: pl.DataFrame, ads: pl.DataFrame, least: float) -> pl.DataFrame:
    """Add each ad's cosine to its score. An ad with no score by words needs a cosine above `least`."""
    joined = ads.join(cosines, "key", "left").join(scored.select("key", "score"), "key", "left")
    near = joined.filter(pl.col("score").is_not_null() | (pl.col("cosine") > least))
    return near.select(*ads.columns, score=pl.sum_horizontal("score", "cosine"))


def _cosines(vectors: VectorIndex, query: str) -> pl.DataFrame:
    from jobcache.enrich.encoder import load

    try:
        return vectors.cosines(load(vectors.pack).embed(without_exclusions(query)))
    except TaskFailure as failure:
        raise TaskFailure(failure.code, f"{failure} To search by words alone, pass semantic=False.") from None


def _check_limit(limit: int) -> None:
    if not isinstance(limit, int) or limit < 1:
        raise BadInput(f"`limit` must be a whole number from 1 up, not {limit!r}.")
