"""Queries: an ad's score by words, from 0 to 1, is added to its cosine, and each role shows its best ad."""

import threading
from collections.abc import Iterable, Mapping
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from jobcache.contract import BadInput, TaskFailure
from jobcache.enrich.encoder import load
from jobcache.query.search.filters import Filters
from jobcache.query.search.text import WEIGHTS, Scores, TextIndex, count_terms, query_terms
from jobcache.query.search.vectors import VectorIndex
from jobcache.query.texts import with_texts
from jobcache.store import Store
from jobcache.store.ads import current_id
from jobcache.store.enrichment import read_search_texts

MAX_QUERY_LENGTH = 1_000
MAX_LIKED_ADS = 200  # the last ones count
TELLING_TERMS = 30  # that stand for an ad when its likes are looked for
MIN_COSINE = 0.35  # below it, an ad has nothing to do with the query

_SEARCH_TEXTS = {"ad_id": pl.String, "search_text": pl.String}
_ABOUT = ("organization", "location", "locality", "region", "remote", "search_text")


class SearchIndex:
    """One store's index. Each call is given `ads`, the store's keyed frame, and indexes what is new in it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._latest: Indexed | None = None
        self._turn = threading.Lock()

    def search(
        self, ads: pl.DataFrame, query: str, limit: int = 20, *, semantic: bool = True, **filters: Any
    ) -> pl.DataFrame:
        """The roles that fit a query. With no words, the newest that pass the filters.

        Where the store has embeddings, the query is embedded in this process, unless `semantic` is off.
        """
        if len(query) > MAX_QUERY_LENGTH:
            raise BadInput(f"A query can have at most {MAX_QUERY_LENGTH:,} characters.")
        indexed = self._indexed(ads)
        allowed = indexed.allowed(filters)
        if not query.strip():
            return indexed.best(indexed.newness * allowed, limit)
        scores = indexed.by_words(query, allowed)
        if semantic and indexed.vectors.exists:
            try:
                cosines = indexed.vectors.cosines(load(indexed.vectors.pack).embed(query))
            except TaskFailure as failure:
                raise TaskFailure(
                    failure.code, f"{failure} To search by words alone, pass semantic=False."
                ) from None
            scores += cosines * ((scores > 0) | (cosines >= MIN_COSINE))
        return indexed.best(scores * allowed, limit)

    def similar(self, ads: pl.DataFrame, ad_id: str, limit: int = 20, **filters: Any) -> pl.DataFrame:
        """The other roles that are most like this ad."""
        return self.recommend(ads, [ad_id], limit, **filters)

    def recommend(
        self, ads: pl.DataFrame, ad_ids: Iterable[str], limit: int = 20, **filters: Any
    ) -> pl.DataFrame:
        """The roles most like these ads, less their own. It runs no model."""
        indexed = self._indexed(ads)
        rows = self._rows(ads, [ad_ids] if isinstance(ad_ids, str) else list(ad_ids))
        allowed = indexed.allowed(filters) & ~np.isin(indexed.roles, indexed.roles[rows])
        scores = indexed.like(rows[-MAX_LIKED_ADS:])
        if (centre := indexed.vectors.centre(rows)) is not None:
            scores += indexed.vectors.cosines(centre)
        return indexed.best(scores * allowed, limit)

    def _rows(self, ads: pl.DataFrame, ad_ids: list[str]) -> list[int]:
        found = ads["ad_id"].is_in(ad_ids).arg_true()
        rows: dict[str, int | None] = dict(zip(ads["ad_id"].gather(found), found, strict=True))
        for ad_id in set(ad_ids) - rows.keys():
            with self._store.read() as db:
                rows[ad_id] = ads["ad_id"].index_of(current_id(db, ad_id))
            if rows[ad_id] is None:
                raise BadInput(f"There is no ad {ad_id[:80]!r} in {self._store.name}.")
        return [row for ad_id in ad_ids if (row := rows[ad_id]) is not None]

    def _indexed(self, ads: pl.DataFrame) -> Indexed:
        with self._turn:
            if self._latest is None or self._latest.ads is not ads:
                self._latest = Indexed(self._store, ads, self._latest)
            return self._latest


class Indexed:
    """One snapshot, ready for queries. It never changes, so any thread may use it."""

    def __init__(self, store: Store, ads: pl.DataFrame, earlier: Indexed | None) -> None:
        self.ads, self._spell = ads, partial(with_texts, store)
        with store.read() as db:
            extra = pl.DataFrame(read_search_texts(db), _SEARCH_TEXTS, orient="row")
            self.vectors: VectorIndex = VectorIndex(db, ads["ad_id"], earlier.vectors if earlier else None)
        annotated = ads.join(extra, "ad_id", "left", maintain_order="left")
        country = pl.col("country_code").cast(pl.String).replace(_country_names())
        about = pl.concat_str(pl.col(_ABOUT).cast(pl.String), country, separator=" ", ignore_nulls=True)
        texts = annotated.with_columns(about=about).select(*WEIGHTS)
        self.text: TextIndex = TextIndex(texts, self._spell, earlier.text if earlier else None)
        self.roles = ads["role_id"].rank("dense").to_numpy()
        self._sizes = np.bincount(self.roles)
        self._filters = Filters(ads)
        day = pl.coalesce("posted_at", pl.col("first_seen").cast(pl.Date))
        self.newness = ads.select(day.rank("ordinal") / pl.len()).to_series().cast(pl.Float32).to_numpy()

    def allowed(self, filters: Mapping[str, Any]) -> NDArray[np.bool_]:
        return self._filters.passing({"status": "open", **filters})

    def by_words(self, query: str, allowed: NDArray[np.bool_]) -> Scores:
        """Ads with all the words or, if there are none, with as many as any has, if that is most of them."""
        terms = query_terms(query)
        if not len(terms):
            return np.zeros(len(allowed), np.float32)
        scores, matched = self.text.score(terms, self.text.rarity(terms))
        needed = max(int((matched * allowed).max(initial=0)), len(terms) // 2 + 1)
        return scores * (allowed & (matched >= needed))

    def like(self, rows: list[int]) -> Scores:
        """Search for the terms that tell most about these ads, of those that other ads have too."""
        terms, counts = count_terms(self._spell(self.text.texts[rows]).with_columns(about=pl.lit("")))
        if not len(terms):
            return np.zeros(len(self.roles), np.float32)
        own = (counts > 0).sum(axis=0)
        weights = (
            np.sqrt(counts.sum(axis=0) * own) * self.text.rarity(terms) * (self.text.having(terms) > own)
        )
        telling = np.argsort(-weights)[:TELLING_TERMS]
        return self.text.score(terms[telling], weights[telling].astype(np.float32))[0]

    def best(self, scores: Scores, limit: int) -> pl.DataFrame:
        if not isinstance(limit, int) or limit < 1:
            raise BadInput(f"`limit` must be a whole number from 1 up, not {limit!r}.")
        wanted = 4 * limit
        while True:
            top = _top(scores, wanted)
            rows = top[np.sort(np.unique(self.roles[top], return_index=True)[1])][:limit]
            if len(rows) == limit or len(top) < wanted:
                found = self._spell(self.ads[rows])
                return found.with_columns(score=scores[rows], ads=self._sizes[self.roles[rows]])
            wanted *= 8


def _top(scores: Scores, count: int) -> NDArray[np.intp]:
    """The rows of the highest scores above 0, the best first."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > count:
        rows = np.sort(rows[np.argpartition(-scores[rows], count)[:count]])
    return rows[np.argsort(-scores[rows], kind="stable")]


@cache
def _country_names() -> dict[str, str]:
    import pycountry

    return {country.alpha_2: getattr(country, "common_name", country.name) for country in pycountry.countries}
