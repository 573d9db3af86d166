"""The trust rules' records, loaded as they are needed and saved if they changed."""

import re
from collections.abc import Iterable, Mapping

from msgspec.json import encode
from sqlalchemy import Table, select

from jobcache import trust
from jobcache.broker.state.handler import DueTask, handlers_of
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import Refused
from jobcache.store.rows import by_key, put, read
from jobcache.store.tables import CohortRow, DeviceRow, FamilyRow, TaskRow, cohorts, devices, families
from jobcache.store.tables.base import Row, RowTable
from jobcache.trust.policy import DAY


class TrustRepository:
    """A ledger for one transaction. It loads records as they are asked for, and saves those that changed."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.ledger = trust.Ledger()
        self.rows: dict[str, DeviceRow] = {}  # of the devices
        self._loaded: dict[tuple[Table, str], bytes] = {}  # encoded, as the rules change records in place

    def caller(self, device_id: str) -> trust.Device:
        """The device that is asking, if it may."""
        self.load_devices([device_id])
        if device_id not in self.rows:
            raise Refused("unknown_device", "This device is not enrolled.")
        if (device := self.ledger.devices[device_id]).revoked:
            raise Refused("revoked", f"This device was revoked: {self.rows[device_id].revoked_why}")
        return device

    def load_devices(self, device_ids: Iterable[str]) -> None:
        """Put these devices, and their cohorts, in the ledger."""
        rows = by_key(self.tx.db, devices, set(device_ids) - set(self.rows))
        self.rows |= rows
        for device_id, row in rows.items():
            self.ledger.devices[device_id] = row.standing
            self._loaded[devices, device_id] = encode(row)
        self.load_cohorts(row.cohort for row in rows.values())

    def load_cohorts(self, names: Iterable[str]) -> None:
        """Put these cohorts' records in the ledger. One that has none is new."""
        for name, row in by_key(self.tx.db, cohorts, set(names) - set(self.ledger.cohorts)).items():
            self.ledger.cohorts[name] = row.standing
            self._loaded[cohorts, name] = encode(row)

    def load_voters(self, task_trusts: Iterable[trust.TaskTrust]) -> None:
        """Load all that the open rounds of these tasks refer to."""
        task_trusts = list(task_trusts)
        votes = [vote for task_trust in task_trusts if task_trust.round for vote in task_trust.round.votes]
        backers = [name for task_trust in task_trusts if task_trust.round for name in task_trust.backers]
        self.load_devices([*(vote.device for vote in votes), *backers])
        self.load_families(vote.scope.family for vote in votes)

    def load_families(self, names: Iterable[str]) -> None:
        """Put these adapters' and enrichers' records in the ledger, with the installed versions."""
        wanted = set(names) - set(self.ledger.families)
        for name, row in by_key(self.tx.db, families, wanted).items():
            self.ledger.families[name] = row.standing
            self._loaded[families, name] = encode(row)
        for name in wanted:
            if version := shipped_version(self.tx, name):
                trust.version_of(self.ledger, name, version)

    def take_census(self) -> None:
        """Tell the trust rules how many cohorts were active lately. It reads the store only once."""
        if self.ledger.fleet.cohorts:
            return
        active = select(devices.c.standing).where(
            devices.c.seen_at > self.tx.now - DAY,
            devices.c.revoked_at.is_(None),
            devices.c.kind == "device",
        )
        # Ids are random, so the first few are a fair sample, and the same one from request to request.
        rows = read(self.tx.db, active.order_by(devices.c.device_id).limit(trust.CENSUS_SIZE))
        self.ledger.fleet = trust.census(self.tx.policy, (row.standing for row in rows))

    def has_company(self) -> bool:
        """Whether several cohorts were active lately."""
        self.take_census()
        return self.ledger.fleet.cohorts > 1

    def outdated(self, family: str, version: str) -> str | None:
        """Why devices with this version get no work, if they don't."""
        self.load_families([family])
        known = self.ledger.families[family].versions if family in self.ledger.families else {}
        if version not in known:
            return f"this broker doesn't know {family} {version}; it has {shipped_version(self.tx, family)}"
        if known[version].status == "barred":
            return f"{family} {version} is barred: update jobcache"
        promoted = (name for name, standing in known.items() if standing.status == "promoted")
        newest = max(promoted, key=_release_order, default=version)
        if family in handlers_of(self.tx):  # an enricher's answers are kept under the broker's version
            newest = handlers_of(self.tx)[family].version or newest
        if _release_order(version) < _release_order(newest):
            return f"{family} {version} is outdated, as {newest} is current: update jobcache"
        return None

    def save(self) -> None:
        """Write the records that have changed."""
        ledger = self.ledger
        self._save(devices, self.rows)
        self._save(cohorts, {name: CohortRow(name, record) for name, record in ledger.cohorts.items()})
        self._save(families, {name: FamilyRow(name, record) for name, record in ledger.families.items()})

    def _save[R: Row](self, table: RowTable[R], rows: Mapping[str, R]) -> None:
        changed = []
        for name, row in rows.items():
            if (encoded := encode(row)) != self._loaded.get((table, name)):
                self._loaded[table, name] = encoded
                changed.append(row)
        put(self.tx.db, table, changed)


def shipped_version(tx: Transaction, family: str) -> str | None:
    """The version of an adapter or enricher that this broker was installed with."""
    known = tx.specs.get(family) or handlers_of(tx).get(family)
    return known.version if known else None


def trust_of(task: TaskRow | DueTask, one_shot: bool = False) -> trust.TaskTrust:
    """The task's own trust record, or a new one if it has had no vote."""
    return task.trust_state or trust.TaskTrust(one_shot)


def keep_trust(task: TaskRow, state: trust.TaskTrust, ledger: trust.Ledger) -> None:
    """Give a task its trust record, and note whose votes wait so that a query can tell."""
    task.trust_state = state
    task.voters = (
        " ".join(ledger.devices[v.device].cohort for v in state.round.votes) if state.round else None
    )


def _release_order(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
