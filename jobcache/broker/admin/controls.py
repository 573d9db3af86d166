"""The operator's controls over work: kill switches, versions, settings, and undoing any logged action."""

from typing import Literal

from msgspec.structs import asdict
from sqlalchemy import delete, select

from jobcache import trust
from jobcache.broker.ads.sources import find_source
from jobcache.broker.enrichment import regrouping
from jobcache.broker.state import devices
from jobcache.broker.state.actions import checked, log_action
from jobcache.broker.state.repository import TrustRepository, shipped_version
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting import rollback
from jobcache.contract import BadInput
from jobcache.contract.leases import TASK_CLASSES
from jobcache.store import set_setting
from jobcache.store.rows import Record, put, read, records, row_of, update_in
from jobcache.store.tables import SwitchRow, actions, families, switches

type Switch = Literal["everything", "task_class", "source", "adapter"]
type VersionStatus = Literal["probation", "promoted", "barred"]


def switch_off(tx: Transaction, kind: Switch, target: str, reason: str) -> str:
    """Stop leasing some work, and refuse answers to it. An adapter is named `id` or `id@version`."""
    target = _target(tx, kind, target)
    put(tx.db, switches, [SwitchRow(kind, target, checked(reason), tx.now)])
    return log_action(tx, "switch_off", reason, switch=kind, subject=target)


def switch_on(tx: Transaction, kind: Switch, target: str, reason: str) -> str:
    target = _target(tx, kind, target)
    if (kind, target) not in tx.switches:
        raise BadInput(f"That {kind} switch is not off.")
    tx.db.execute(delete(switches).where(switches.c.kind == kind, switches.c.target == target))
    return log_action(tx, "switch_on", reason, switch=kind, subject=target)


def set_version(tx: Transaction, family: str, version: str, status: VersionStatus, reason: str) -> str:
    """Put a version on probation, promote it (which outdates older ones), or bar it."""
    _check_family(tx, family)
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
    settings = tx.settings.but(**changes).model_dump(mode="json", exclude_defaults=True)
    set_setting(tx.db, "broker", settings)
    before = tx.settings.model_dump(mode="json", include=set(changes))
    return log_action(tx, "configure", reason, changes=changes, before=before)


def set_policy(tx: Transaction, policy: trust.Policy, reason: str) -> str:
    set_setting(tx.db, "policy", policy.model_dump(mode="json"))
    return log_action(tx, "set_policy", reason, before=tx.policy.model_dump(mode="json"))


def undo(tx: Transaction, action_id: str, reason: str) -> str:
    """Reverse a logged action, and log that."""
    action = row_of(tx.db, actions, action_id)
    if action is None or action.undone_at is not None:
        raise BadInput(f"{action_id} was already undone." if action else f"There is no action {action_id!r}.")
    update_in(tx.db, actions.c.action_id, [action_id], undone_at=tx.now)
    details = action.details
    subject = details.get("subject", "")
    match action.kind:
        case "rollback":
            return rollback.undo(tx, action, reason)
        case "switch_off":
            return switch_on(tx, details["switch"], subject, reason)
        case "switch_on":
            return switch_off(tx, details["switch"], subject, reason)
        case "vouch" | "unvouch":
            return devices.vouch(tx, subject, reason, vouched=action.kind == "unvouch")
        case "revoke" | "lose_class":
            return devices.reinstate(tx, subject, reason, pardon=details.get("by") == "trust")
        case "reinstate":
            return devices.revoke(tx, subject, reason)
        case "set_version" | "bar_version":
            return set_version(tx, subject, details["detail"], details.get("before", "probation"), reason)
        case "configure":
            return configure(tx, reason, **details["before"])
        case "enrichment":
            restored = regrouping.configure(tx, reason, **details["before"])
            return restored or log_action(tx, "undo", reason, subject=action_id)
        case "set_policy":
            return set_policy(tx, trust.Policy.parse(details["before"]), reason)
    raise BadInput(f"An action of kind {action.kind} can't be undone.")


def list_switches(tx: Transaction) -> list[Record]:
    return records(read(tx.db, select(switches).order_by(switches.c.since)))


def list_versions(tx: Transaction) -> list[Record]:
    return [
        {"family": row.family, "version": version, **asdict(standing)}
        for row in read(tx.db, select(families).order_by(families.c.family))
        for version, standing in row.standing.versions.items()
    ]


def list_actions(tx: Transaction, limit: int = 200) -> list[Record]:
    return records(read(tx.db, select(actions).order_by(actions.c.at.desc()).limit(limit)))


def _target(tx: Transaction, kind: Switch, target: str) -> str:
    """A switch that names nothing would stop nothing, so a mistyped one is refused."""
    match kind:
        case "everything":
            return ""
        case "source":
            return find_source(tx, target).source_id
        case "adapter":
            _check_family(tx, target.partition("@")[0])
            return target
        case "task_class" if target in TASK_CLASSES:
            return target
        case "task_class":
            raise BadInput(f"{target!r} is not a task class. They are: {', '.join(TASK_CLASSES)}")
    raise BadInput(f"A switch is for everything, a task_class, a source or an adapter, not {kind!r}.")


def _check_family(tx: Transaction, family: str) -> None:
    if not shipped_version(tx, family):
        raise BadInput(f"This broker has no adapter or enricher {family!r}.")
