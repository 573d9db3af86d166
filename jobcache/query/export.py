"""Write the ads to a file, a batch at a time, so that memory doesn't grow with the store."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from jobcache.common.files import atomic_write
from jobcache.contract import VERSION, BadInput
from jobcache.query import frames
from jobcache.query.texts import with_texts
from jobcache.store import Store
from jobcache.tabular.tables import FORMULA_START

STATUSES = ("open", "expired", "closed")
_BATCH_ROWS = 5_000


def export(
    store: Store, path: str | os.PathLike[str], fields: Sequence[str] | None = None, status: str | None = None
) -> int:
    """Returns how many ads were written."""
    if status not in (None, *STATUSES):
        raise BadInput(f"{status!r} is not a status. They are: {', '.join(STATUSES)}.")
    if Path(path).expanduser().resolve() == store.path:
        raise BadInput(f"{path} is the store itself. Export to another file.")
    written = 0

    def batches() -> Iterator[pl.DataFrame]:
        nonlocal written
        with store.read() as db:
            for batch in frames.ad_batches(db, frames.field_names(fields), _BATCH_ROWS):
                chosen = batch.filter(status=status) if status else batch
                written += chosen.height
                yield with_texts(store, chosen)

    write_table(batches(), path)
    return written


def write_table(batches: Iterator[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write one or more frames in the format that the name ends in. The file appears whole or not at all."""
    target = Path(path).expanduser()
    if not (write := _WRITERS.get(target.suffix.lower())):
        raise BadInput(f"Can't tell a format from {target.name!r}. End it in .parquet, .csv or .jsonl.")
    try:
        with atomic_write(target) as file:
            write(batches, file)
    except OSError as error:
        raise BadInput(f"Can't write {target}: {error.strerror or error}") from None


def for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists become text, and text that a spreadsheet would run as a formula gets an apostrophe first."""
    flat = frame.with_columns(pl.col(pl.List(pl.String)).list.join(", "))
    return flat.with_columns(pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'$1"))


def _parquet(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    import pyarrow.parquet

    tables = (batch.to_arrow() for batch in batches)
    first = next(tables)
    schema = first.schema.with_metadata({"jobcache": VERSION})
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _csv(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for number, batch in enumerate(batches):
        # Without a byte-order mark, Excel garbles every accent.
        for_spreadsheets(batch).write_csv(
            file, include_bom=number == 0, include_header=number == 0, datetime_format="%Y-%m-%dT%H:%M:%SZ"
        )


def _json_lines(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for batch in batches:
        batch.write_ndjson(file)


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], BinaryIO], None]] = {
    ".parquet": _parquet,
    ".csv": _csv,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
