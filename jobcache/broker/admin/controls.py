"""The operator's controls over work: kill switches, versions and settings."""

from typing import Literal

from msgspec.structs import asdict
from sqlalchemy import delete, select

from jobcache import trust
from jobcache.broker.ads.sources import find_source
from jobcache.broker.state.actions import checked, log_action
from jobcache.broker.state.devices import check_adapter
from jobcache.broker.state.queue import shorten_waits
from jobcache.broker.state.repository import TrustRepository
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import BadInput
from jobcache.contract.leases import TASK_CLASSES
from jobcache.store import set_setting
from jobcache.store.rows import Record, put, read, records
from jobcache.store.tables import SwitchRow, actions, families, sources, switches, tasks

type Switch = Literal["everything", "task_class", "source", "adapter"]
type VersionStatus = Literal["probation", "promoted", "barred"]


def switch_off(tx: Transaction, kind: Switch, target: str, reason: str) -> str:
    """Stop leasing some work, and refuse answers to it. An adapter is named `id` or `id@version`."""
    return set_switch(tx, kind, _target(tx, kind, target), checked(reason), reason)


def switch_on(tx: Transaction, kind: Switch, target: str, reason: str) -> str:
    """End a pause."""
    if (kind, target) not in tx.switches and (kind, target := _target(tx, kind, target)) not in tx.switches:
        raise BadInput(f"That {kind} switch is not off.")
    return set_switch(tx, kind, target, None, reason)


def set_switch(tx: Transaction, kind: Switch, target: str, off_because: str | None, reason: str) -> str:
    """Turn a switch off or, with None, on. A source is named by its id."""
    before = tx.switches.get((kind, target))
    if off_because:
        put(tx.db, switches, [SwitchRow(kind, target, off_because, tx.now)])
    else:
        tx.db.execute(delete(switches).where(switches.c.kind == kind, switches.c.target == target))
    name = "switch_off" if off_because else "switch_on"
    return log_action(tx, name, reason, switch=kind, subject=target, before=before)


def set_version(tx: Transaction, family: str, version: str, status: VersionStatus, reason: str) -> str:
    """Put a version on probation, promote it (which outdates older ones), or bar it."""
    check_adapter(tx, family)
    if status not in ("probation", "promoted", "barred"):
        raise BadInput(f"A version is on probation, promoted or barred, not {status!r}.")
    repository = TrustRepository(tx)
    repository.load_families([family])
    before = trust.version_of(repository.ledger, family, version).status
    repository.ledger.families[family].versions[version] = trust.Version(status)
    repository.save()
    details = {"subject": family, "detail": version, "status": status, "before": before}
    return log_action(tx, "set_version", reason, **details)


def configure(tx: Transaction, /, reason: str, **changes: object) -> str:
    """Change some of the broker's `Settings`."""
    settings = tx.settings.but(**changes)
    set_setting(tx.db, "broker", settings.model_dump(mode="json", exclude_defaults=True))
    # Have each ad fetched whole once more, so that there is a response to keep.
    if settings.keep_responses and not tx.settings.keep_responses:
        tx.db.execute(
            tasks.update()
            .where(tasks.c.source_id.is_not(None))
            .values(claim_digest=None, validators=None, read_as=None)
        )
    if settings.freshness_seconds < tx.settings.freshness_seconds:
        shorten_waits(tx, settings.freshness_seconds, sources.c.freshness_seconds.is_(None))
    before = tx.settings.model_dump(mode="json", include=set(changes))
    return log_action(tx, "configure", reason, changes=changes, before=before)


def set_policy(tx: Transaction, policy: trust.Policy, reason: str) -> str:
    """Have this trust policy decide every vote from now on."""
    set_setting(tx.db, "policy", policy.model_dump(mode="json"))
    return log_action(tx, "set_policy", reason, before=tx.policy.model_dump(mode="json"))


def list_switches(tx: Transaction) -> list[Record]:
    """The kill switches that are thrown, the oldest first."""
    return records(read(tx.db, select(switches).order_by(switches.c.since)))


def list_versions(tx: Transaction) -> list[Record]:
    """Each known version of each adapter and enricher, with its status and its record."""
    return [
        {"family": row.family, "version": version, **asdict(standing)}
        for row in read(tx.db, select(families).order_by(families.c.family))
        for version, standing in row.standing.versions.items()
    ]


def list_actions(tx: Transaction, limit: int = 200) -> list[Record]:
    """The latest logged actions, the newest first."""
    return records(read(tx.db, select(actions).order_by(actions.c.at.desc()).limit(limit)))


def _target(tx: Transaction, kind: Switch, target: str) -> str:
    """A switch that names nothing would stop nothing, so a mistyped one is refused."""
    match kind:
        case "everything":
            return ""
        case "source":
            return find_source(tx, target).source_id
        case "adapter":
            check_adapter(tx, target)
            return target
        case "task_class" if target in TASK_CLASSES:
            return target
        case "task_class":
            raise BadInput(f"{target!r} is not a task class. They are: {', '.join(TASK_CLASSES)}")
    raise BadInput(f"A switch is for everything, a task_class, a source or an adapter, not {kind!r}.")
