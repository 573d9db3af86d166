"""Write the ads to a file or to S3, a batch at a time, so that memory doesn't grow with the store."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, chain
from pathlib import Path
from typing import BinaryIO, Self

import polars as pl

from jobcache.common.files import atomic_write
from jobcache.contract import VERSION, BadInput
from jobcache.query import frames
from jobcache.query.changes import Cursor, checked_cursor
from jobcache.query.frames import STATUSES, When
from jobcache.query.snapshot import Snapshot, Snapshots
from jobcache.query.texts import with_texts
from jobcache.store.history import log
from jobcache.tabular.tables import FORMULA_START

_BATCH_ROWS = 5_000
# Ads that an earlier release stored may hold these, and they would steer a terminal that shows the file.
_CONTROLS = r"\x1b\[[0-?]*[@-~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
_ADDRESS = re.compile(r"(?i)(s3(?=:/)|[a-z][a-z0-9+.-]+(?=://)):/+([^/]*)/?(.*)")  # a Path drops one slash


class Exported(int):
    """How many ads were written. Pass `cursor` as `after` to the next export, to get only what changed."""

    cursor: int

    def __new__(cls, count: int, cursor: int = 0) -> Self:
        exported = super().__new__(cls, count)
        exported.cursor = cursor
        return exported


def export(
    snapshots: Snapshots,
    path: str | os.PathLike[str],
    fields: Sequence[str] | None = None,
    status: str | None = None,
    as_of: When | None = None,
    after: Cursor = None,
) -> Exported:
    """Write the ads, as `Cache.export` describes."""
    if status not in (None, *STATUSES):
        raise BadInput(f"{status!r} is not a status. They are: {', '.join(STATUSES)}.")
    if as_of is not None and after is not None:
        raise BadInput(
            "Give `as_of` or `after`, not both: what changed since a cursor is written as it is now."
        )
    if Path(path).expanduser().resolve() == snapshots.store.path:
        raise BadInput(f"{path} is the store itself. Export to another file.")
    columns = frames.columns_for(fields)

    def write(snapshot: Snapshot) -> Exported:
        heights = []

        def chosen() -> Iterator[pl.DataFrame]:
            for batch in (
                snapshot.batches(columns, _BATCH_ROWS)
                if after is None
                else _changed(snapshot, columns, after)
            ):
                wanted = batch.filter(status=status) if status else batch
                heights.append(wanted.height)
                yield with_texts(snapshot.store, wanted)

        write_table(chosen(), path)
        return Exported(sum(heights), snapshot.cursor)

    return snapshots.read(write, as_of)


def _changed(snapshot: Snapshot, columns: Sequence[str], after: Cursor) -> Iterator[pl.DataFrame]:
    """The ads that the feed names after a cursor. One that is gone has the status `removed`."""
    named: dict[str, None] = {}
    with snapshot.store.read() as db:
        for _, entry, change in log.changes_after(db, checked_cursor(db, after)):
            named[entry.ad_id] = None
            if change.kind == "moved":
                named[change.before] = None
    for some in batched(named, _BATCH_ROWS, strict=False) if named else [()]:
        asked = pl.DataFrame({"ad_id": some}, {"ad_id": pl.String})
        found = asked.join(snapshot.look_up(some), "ad_id", "left", maintain_order="left").select(columns)
        yield found.with_columns(pl.col("status").fill_null("removed"))


def write_table(batches: Iterator[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Write one or more frames in the format that the name ends in. The file appears whole or not at all."""
    target = Path(path).expanduser()
    if not (write := _WRITERS.get(target.suffix.lower())):
        raise BadInput(f"Can't tell a format from {target.name!r}. End it in .parquet, .csv or .jsonl.")
    address = _ADDRESS.fullmatch(os.fspath(path))
    try:
        with _uploaded(*address.groups()) if address else atomic_write(target) as file:
            write(batches, file)
    except OSError as error:
        raise BadInput(f"Can't write {path}: {error.strerror or error}") from None


@contextmanager
def _uploaded(scheme: str, bucket: str, key: str) -> Iterator[BinaryIO]:
    """A temporary file that becomes an object in S3 once it is whole."""
    if scheme.lower() != "s3" or not (bucket and key):
        raise BadInput("An export goes to a local file, or to an address like s3://bucket/ads.parquet.")
    from jobcache.store.bucket import Bucket

    storage = Bucket(bucket, os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL"))
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        storage.put_file(key, file)


def for_spreadsheets(frame: pl.DataFrame) -> pl.DataFrame:
    """Lists become text, and text that a spreadsheet would run as a formula gets an apostrophe first."""
    flat = frame.with_columns(pl.col(pl.List(pl.String)).list.join(", "))
    plain = pl.col(pl.String).str.replace_all(_CONTROLS, "")
    return flat.with_columns(plain.str.replace(f"^({FORMULA_START})", "'$1"))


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
