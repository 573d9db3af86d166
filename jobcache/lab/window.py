"""What every report on a store begins with: which store, and which stretch of time."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import field_validator

from jobcache.contract import VERSION
from jobcache.lab import page
from jobcache.lab.parameters import parse_as_of
from jobcache.lab.reports.notebook_run import RunParameters
from jobcache.store import Store


@dataclass(frozen=True)
class Window:
    """The time from just after `start`, up to and including `end`."""

    start: datetime
    end: datetime

    def holds(self, moment: str | pl.Expr) -> pl.Expr:
        column = pl.col(moment) if isinstance(moment, str) else moment
        return column.is_between(self.start, self.end, closed="right").fill_null(False)

    def __str__(self) -> str:
        return " to ".join(f"{end.day} {end:%b %Y, %H:%M}" for end in (self.start, self.end)) + " UTC"


class ReportParameters(RunParameters):
    """The parameters of every report on a store: which store, and as of when."""

    store: str = ""
    as_of: datetime | None = None

    @field_validator("store")
    @classmethod
    def _holds_no_password(cls, store: str) -> str:
        if re.search(r"://[^/]*:[^/]*@|[?&]password=", store):
            raise ValueError("papermill saves its parameters. Put a URL with a password in JOBCACHE_STORE.")
        return store

    @field_validator("as_of", mode="before")
    @classmethod
    def _in_utc(cls, given: Any) -> datetime | None:
        return parse_as_of(given)

    @property
    def is_past(self) -> bool:
        return self.as_of is not None and self.as_of < datetime.now(UTC)

    def window(self, length: timedelta) -> Window:
        now = datetime.now(UTC)
        end = min(self.as_of or now, now)
        return Window(end - length, end)

    @contextmanager
    def opened(self, *, fleet: bool = False) -> Iterator[Store]:
        """The store that was named, which must exist. Only if none was, the sample."""
        if target := self.store or os.environ.get("JOBCACHE_STORE"):
            with Store(target, create=False) as store:
                yield store
        else:
            from jobcache.lab.demo import sample_cache

            with tempfile.TemporaryDirectory() as folder, sample_cache(Path(folder), fleet=fleet) as cache:
                yield cache.store

    @property
    def stated(self) -> dict[str, Any]:
        """The parameters that a report shows. Paths and addresses are nothing to forward."""
        return self.model_dump(exclude={"store", "previous", *RunParameters.model_fields})

    def colophon(self, **facts: object) -> page.Block:
        settings = ", ".join(f"{name} = {page.shown(value) or 'none'}" for name, value in self.stated.items())
        about = "".join(f" {name.replace('_', ' ').capitalize()}: {fact}." for name, fact in facts.items())
        return page.note(f"Made by jobcache {VERSION}.{about} Parameters: {settings}.")


def ago(moment: datetime | None, now: datetime) -> str:
    """How long ago a moment was, such as "3 hours ago". None gives "never"."""
    return "never" if moment is None else f"{duration((now - moment).total_seconds())} ago"


def duration(seconds: float) -> str:
    """A length of time in one rounded unit, such as "90 minutes"."""
    for unit, length, up_to in (("second", 1, 120), ("minute", 60, 120), ("hour", 3600, 48)):
        if seconds < length * up_to:
            return page.counted(round(max(seconds, 0) / length), unit)
    return page.counted(round(seconds / 86400), "day")
