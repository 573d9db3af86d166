"""One transaction of the broker: the database, the time, and the rules in force."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from random import Random

from sqlalchemy import ColumnElement, Connection, Text, false, select, type_coerce

from jobcache.broker.state.settings import Settings
from jobcache.contract import AdapterSpec
from jobcache.store import tables
from jobcache.store.rows import WATCHER, by_key, read
from jobcache.trust import Policy

_SWITCHES = select(tables.switches)
_STORED = select(tables.settings.c.name, type_coerce(tables.settings.c.value, Text)).where(
    (tables.settings.c.name == "broker") | (tables.settings.c.name == "policy")
)


@dataclass(frozen=True)
class Run:
    """One `collect`: it reads the sources that it named now, whatever their freshness, and no others."""

    run_id: str
    started: float
    budgets: bool  # off when a transport stands in for the network
    whole: bool = False  # it reads every ad, whatever its fingerprint or ETag says


@dataclass
class Transaction:
    """What every step of the broker is handed. Its clock stands still, and it reads each setting once."""

    db: Connection
    now: float
    random: Random
    specs: Mapping[str, AdapterSpec]
    handlers: Mapping[str, object]  # use `handler.handlers_of`, as a handler is itself given transactions
    run: Run | None = None

    def __post_init__(self) -> None:
        if journal := self.db.info.get(WATCHER):
            journal.now = self.now

    @cached_property
    def settings(self) -> Settings:
        return _parsed_settings(self._stored.get("broker", "{}"))

    @cached_property
    def policy(self) -> Policy:
        return _parsed_policy(self._stored.get("policy", "{}"))

    @cached_property
    def switches(self) -> dict[tuple[str, str], str]:
        """The reason for each kill switch that is thrown, by its kind and target."""
        return {(row.kind, row.target): row.reason for row in read(self.db, _SWITCHES)}

    @cached_property
    def paused_sources(self) -> list[tables.SourceRow]:
        source_ids = (target for kind, target in self.switches if kind == "source")
        return list(by_key(self.db, tables.sources, source_ids).values())

    @property
    def budgets(self) -> bool:
        """Whether hosts' rates and pauses apply, as they do unless a transport replaces the network."""
        return self.run is None or self.run.budgets

    def name_of(self, device_id: str) -> str:
        """Every `collect` is the same device, so each goes by its run's id."""
        return self.run.run_id if self.run else device_id

    def in_run(self, moment: float | None) -> bool:
        """Whether it happened in this run. A time in the future is from before a clock was set back."""
        return self.run is not None and moment is not None and self.run.started <= moment <= self.now

    def during_run(self, column: ColumnElement[float]) -> ColumnElement[bool]:
        """`in_run`, for a query."""
        return column.between(self.run.started, self.now) if self.run else false()

    @cached_property
    def _stored(self) -> dict[str, str]:
        return {row[0]: row[1] for row in read(self.db, _STORED)}


def random_id(prefix: str) -> str:
    """An id that is spread evenly, so that no range of a database gets all the writes."""
    return prefix + secrets.token_hex(10)


@lru_cache(maxsize=8)
def _parsed_settings(text: str) -> Settings:
    return Settings.model_validate_json(text)


@lru_cache(maxsize=8)
def _parsed_policy(text: str) -> Policy:
    return Policy.model_validate_json(text)
