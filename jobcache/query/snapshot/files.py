"""A table of the snapshot on disk: a large base file, and a small one with what has happened since.

A file never changes, and its name says which rows of the log it covers. So there is no lock and no manifest:
a process uses the files that fit its own view of the log, and writes any that are missing.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

import polars as pl
from sqlalchemy import Connection

from jobcache.common.files import UNFINISHED, atomic_write
from jobcache.contract import VERSION, sha256
from jobcache.query.frames import STATE_SCHEMA
from jobcache.store.history import log
from jobcache.store.history.log import Position
from jobcache.store.migrations import REVISIONS

type Build = Callable[[], Iterator[pl.DataFrame]]

# A release, a migration or a new column makes earlier files useless.
FORMAT = sha256(f"{VERSION} {REVISIONS[-1]} {STATE_SCHEMA}")[:8]

_SUFFIX = "snapshot"  # the files are Parquet, but a user's `**/*.parquet` must not find them
_ROW_GROUP = 50_000
_ABANDONED_SECONDS = 3_600  # until then, a file that doesn't fit may be another process's work in hand


@dataclass(frozen=True)
class Part:
    """What the log's rows after `start`, up to `end`, gave. A base starts at the beginning."""

    start: Position | None
    end: Position
    rows: Path | pl.DataFrame  # a frame if no file could be written

    def scan(self) -> pl.LazyFrame:
        return pl.scan_parquet(self.rows, glob=False) if isinstance(self.rows, Path) else self.rows.lazy()

    def height(self) -> int:
        return int(self.scan().select(pl.len()).collect().item())

    def exists(self) -> bool:
        return not isinstance(self.rows, Path) or self.rows.exists()


class Files:
    """The parts of one table. Without a folder, or where it can't be written, they are held in memory."""

    def __init__(self, folder: Path | None, table: str) -> None:
        self._folder, self._table = folder, table
        self._known: list[Part] = []

    def usable(self, db: Connection) -> list[Part]:
        """The newest base that this log has passed through, and the newest addition to it, if any."""
        known = [part for part in self._known if part.exists()]
        if known and known == self._known and known[-1].end == log.head(db):
            return known
        parts = sorted([*known, *self._on_disk()], key=lambda part: -part.end.seq)
        self._known = []
        for part in (part for part in parts if part.start is None):
            if log.holds(db, part.end) and _opens(part):
                additions = (each for each in parts if each.start == part.end and log.holds(db, each.end))
                self._known = [part, *[*filter(_opens, additions)][:1]]
                break
        return self._known

    def add(self, base: Part | None, end: Position, build: Build) -> list[Part]:
        """Write a new addition to a base, or a new base, and delete what that makes needless."""
        start = base.end if base else None
        rows: Path | pl.DataFrame | None = None
        if self._folder:
            names = (self._table, FORMAT, *(start or ("", "")), *end, _SUFFIX)
            path = self._folder / ".".join(map(str, names))
            # polars reports a full disk as a ComputeError.
            with suppress(OSError, pl.exceptions.ComputeError):
                with atomic_write(path, private=True) as file:
                    _write(build(), file)
                rows = path
        part = Part(start, end, pl.concat(build()) if rows is None else rows)
        self._known = [base, part] if base else [part]
        if rows:
            self._sweep(end)
        return self._known

    def drop_damaged(self) -> bool:
        """Forget and delete the files in use if one of them is gone or can't be read. Returns whether so."""
        try:
            for part in self._known:
                for _ in part.scan().collect_batches():
                    pass
        except OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException:
            for part in self._known:
                if isinstance(part.rows, Path):
                    try:
                        part.rows.unlink(missing_ok=True)
                    except OSError:
                        self._folder = None
            self._known = []
            return True
        return False

    def _on_disk(self) -> Iterator[Part]:
        for path in self._folder.glob(f"{self._table}.{FORMAT}.*.{_SUFFIX}") if self._folder else ():
            with suppress(ValueError):
                _, _, first, first_token, last, last_token, _ = path.name.split(".")
                start = Position(int(first), first_token) if first else None
                yield Part(start, Position(int(last), last_token), path)

    def _sweep(self, end: Position) -> None:
        assert self._folder
        base = self._known[0].end  # another process may have written a newer one, which must stay
        superseded = {
            part.rows for part in self._on_disk() if part.end.seq <= (end if part.start == base else base).seq
        }
        in_use = {part.rows for part in self._known if isinstance(part.rows, Path)}
        for path in {*self._folder.glob(f"{self._table}.*"), *self._folder.glob(f".*{UNFINISHED}")} - in_use:
            with suppress(OSError):
                if path in superseded or time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()


class Folder(NamedTuple):
    """The files of a snapshot's three tables."""

    today: Files
    past: Files
    feed: Files

    @classmethod
    def at(cls, path: Path | None) -> Self:
        return cls(*(Files(path, table) for table in ("ads", "history", "changes")))


def _opens(part: Part) -> bool:
    try:
        return bool(part.scan().collect_schema())
    except OSError, pl.exceptions.PolarsError:
        return False


def _write(batches: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    groups = _row_groups(batches)
    first, second = next(groups), next(groups, None)
    if second is None:
        first.write_parquet(file, compression="lz4")
        return
    import pyarrow.parquet  # slow to import, but it can write a file that doesn't fit in memory

    with pyarrow.parquet.ParquetWriter(file, first.to_arrow().schema, compression="lz4") as writer:
        for group in chain([first, second], groups):
            writer.write_table(group.to_arrow())


def _row_groups(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held: list[pl.DataFrame] = []
    for batch in batches:
        if sum(map(len, held)) >= _ROW_GROUP:
            yield pl.concat(held)
            held = []
        held.append(batch)
    yield pl.concat(held)
