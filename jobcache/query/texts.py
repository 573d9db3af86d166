"""Descriptions, which are most of a store. A frame holds their ids until someone needs the words.

An id is its text's hash, so any connection gives the same text for it, and several can read at once.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import batched

import msgspec
import polars as pl
from sqlalchemy import Connection

from jobcache.store import Store, StoreUnavailable
from jobcache.store.ads import LONG_FIELDS, read_texts

_TEXTS_PER_QUERY = 1_000  # SQLite can join a gigabyte, and no text has a megabyte
_THREADS = min(4, os.process_cpu_count() or 1)
_PACKED = """
    select cast(group_concat(body, '') as blob), json_group_array(length(cast(body as blob)))
    from json_each(?) cross join texts on text_id = value
"""


def with_texts(store: Store, frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(
        [load_texts(store, column) if column.name in LONG_FIELDS else column for column in frame]
    )


def load_texts(store: Store, keys: pl.Series) -> pl.Series:
    """The texts that these keys stand for. Ads with one text share its memory."""
    distinct = keys.drop_nulls().unique(maintain_order=True)
    with ThreadPoolExecutor(_THREADS) as pool:
        parts = pool.map(partial(_read, store), batched(distinct.to_list(), _TEXTS_PER_QUERY, strict=False))
        bodies = pl.concat([pl.Series(dtype=pl.String), *parts], rechunk=True)
    if len(bodies) < len(distinct):
        raise StoreUnavailable(f"Old texts were removed from {store.name} while it was read. Try again.")
    rows = keys.replace_strict(distinct, pl.int_range(len(distinct), eager=True), default=None)
    return bodies.gather(rows.cast(pl.Int64)).alias(keys.name)


def _read(store: Store, keys: tuple[str, ...]) -> pl.Series:
    with store.read() as db:
        if db.dialect.name == "sqlite" and len(keys) == _TEXTS_PER_QUERY:
            return _read_packed(db, keys)
        found = read_texts(db, keys)
        return pl.Series([found[key] for key in keys if key in found], dtype=pl.String)


def _read_packed(db: Connection, keys: tuple[str, ...]) -> pl.Series:
    """SQLite joins the texts into one Arrow buffer: no Python string is made, and the GIL stays free."""
    import numpy as np
    import pyarrow as pa

    body, lengths = db.exec_driver_sql(_PACKED, (msgspec.json.encode(keys).decode(),)).one()
    offsets = np.cumsum([0, *msgspec.json.decode(lengths)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(body or b"")]
    return pl.Series(pa.Array.from_buffers(pa.large_string(), len(offsets) - 1, buffers))
