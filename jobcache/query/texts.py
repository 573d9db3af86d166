"""Descriptions, which are most of a store. A frame holds their ids until someone needs the words.

An id is its text's hash, so any connection gives the same text for it, and several can read at once.
"""

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched

import polars as pl

from jobcache.store import Store, StoreUnavailable
from jobcache.store.ads import LONG_FIELDS
from jobcache.store.texts import PACKS_AT_ONCE, Places, locate, unpack

_SCHEMA = pl.Schema({"id": pl.String, "body": pl.String})
_THREADS = min(4, os.process_cpu_count() or 1)


def with_texts(store: Store, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with the words of its long fields in place of their ids."""
    return pl.DataFrame(
        [load_texts(store, column) if column.name in LONG_FIELDS else column for column in frame]
    )


def load_texts(store: Store, keys: pl.Series) -> pl.Series:
    """The texts that these keys stand for. Ads with one text share its memory."""
    distinct = keys.drop_nulls().unique().to_list()
    with store.read() as db:
        places = locate(db, distinct)
    shares = (dict(some) for some in batched(places.items(), PACKS_AT_ONCE, strict=False))
    with ThreadPoolExecutor(_THREADS) as pool:
        found = pl.concat([pl.DataFrame(schema=_SCHEMA), *pool.map(partial(_read, store), shares)])
    if missing := set(distinct).difference(found["id"]):  # retention may just have packed them anew
        with store.read() as db:
            found = pl.concat([found, _frame(unpack(db, locate(db, missing)))])
    if found.height < len(distinct):
        raise StoreUnavailable(f"Old texts were removed from {store.name} while it was read. Try again.")
    rows = keys.cast(pl.String).replace_strict(
        found["id"], pl.int_range(found.height, eager=True), default=None
    )
    return found["body"].rechunk().gather(rows.cast(pl.Int64)).alias(keys.name)


def _read(store: Store, places: Places) -> pl.DataFrame:
    with store.read() as db:
        return _frame(unpack(db, places))


def _frame(texts: Iterable[tuple[str, bytes]]) -> pl.DataFrame:
    found = dict(texts)
    return pl.DataFrame({"id": list(found), "body": pl.Series([*found.values()], dtype=pl.Binary)}).cast(
        _SCHEMA
    )
