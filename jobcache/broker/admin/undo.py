"""Undoing a logged action, and only that action.

Most actions give a value to something: a switch, a setting, a device's standing. Each logs the value that
it replaced, under `before`. An undo puts that value back unless a later action has set the same thing,
as that action still stands. It does so by an ordinary action, which is logged with `undoes`.
"""

from typing import Any

from sqlalchemy import select

from jobcache import trust
from jobcache.broker.admin import controls
from jobcache.broker.enrichment import configuration
from jobcache.broker.state import devices
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.transaction import Transaction
from jobcache.broker.voting import rollback
from jobcache.contract import BadInput
from jobcache.store.rows import put, read_all, row_of
from jobcache.store.tables import ActionRow, actions

# The kinds of action that set the same things.
_TOPICS = (
    ("switch_off", "switch_on"),
    ("vouch", "unvouch"),
    ("revoke", "reinstate"),
    ("lose_class",),
    ("set_version", "bar_version"),
    ("configure",),
    ("enrichment",),
    ("set_policy",),
)


def undo(tx: Transaction, action_id: str, reason: str) -> str:
    """Reverse a logged action. Returns the id under which that is logged."""
    action = row_of(tx.db, actions, action_id)
    if action is None or action.undone_at is not None:
        raise BadInput(f"{action_id} was already undone." if action else f"There is no action {action_id!r}.")
    action.undone_at = tx.now
    put(tx.db, actions, [action])
    if action.kind == "rollback":
        return rollback.undo(tx, action, reason)
    values = _values_without(tx, action)
    inverse = row_of(tx.db, actions, _restore(tx, action, values, reason) if values else None)
    if inverse is None:
        return log_action(tx, "undo", reason, subject=action_id)
    if "undoes" not in action.details:  # undoing an undo gives the order anew
        inverse.details["undoes"] = action_id
        put(tx.db, actions, [inverse])
    return inverse.action_id


def _values_without(tx: Transaction, action: ActionRow) -> dict[str, Any]:
    """The value that each thing which this action set would now have, for those that it set last."""
    if not (kinds := next((topic for topic in _TOPICS if action.kind in topic), None)):
        raise BadInput(f"An action of kind {action.kind} can't be undone.")
    logged = read_all(
        tx.db, ActionRow, select(actions).where(actions.c.kind.in_(kinds)).order_by(actions.c.at)
    )
    others = [other for other in logged if "undoes" not in other.details and other != action]
    values = _replaced(action)
    for later in (other for other in others if other.at > action.at and other.undone_at is None):
        values = {name: value for name, value in values.items() if name not in _replaced(later)}
    if "undoes" in action.details:
        return values
    # The value that it replaced may itself be from an action that has been undone since.
    settled: set[str] = set()
    for earlier in reversed([other for other in others if other.at < action.at]):
        replaced = _replaced(earlier)
        if earlier.undone_at is None:
            settled |= replaced.keys()
        elif earlier.undone_at > action.at:
            values |= {name: replaced[name] for name in replaced.keys() & values.keys() - settled}
    return values


def _replaced(action: ActionRow) -> dict[str, Any]:
    """A name for each thing that an action set, with its value before.

    The trust rules log no `before`, as they act only once. Nor did the first release for every kind.
    """
    details, subject = action.details, action.details.get("subject")
    match action.kind:
        case "configure":
            return dict(details["before"])
        case "enrichment":
            return {name: value for name, value in details["before"].items() if value != details[name]}
        case "set_policy":
            return {"policy": details["before"]}
        case "set_version" | "bar_version" | "lose_class":
            return {f"{subject} {details['detail']}": details.get("before", "probation")}
        case "vouch" | "unvouch":
            return {f"{subject}": details.get("before", action.kind == "unvouch")}
        case _:  # the reason why it was switched off or revoked, if it was
            opposite = action.reason if action.kind in ("switch_on", "reinstate") else None
            return {f"{subject} {details.get('switch')}": details.get("before", opposite)}


def _restore(tx: Transaction, action: ActionRow, values: dict[str, Any], reason: str) -> str | None:
    details, subject, value = action.details, action.details.get("subject", ""), next(iter(values.values()))
    match action.kind:
        case "configure":
            return controls.configure(tx, reason, **values)
        case "enrichment":
            return configuration.configure(tx, reason, **values)
        case "set_policy":
            return controls.set_policy(tx, trust.Policy.parse(value), reason)
        case "set_version" | "bar_version":
            return controls.set_version(tx, subject, details["detail"], value, reason)
        case "vouch" | "unvouch":
            return devices.vouch(tx, subject, reason, vouched=value)
        case "switch_off" | "switch_on":
            return controls.set_switch(tx, details["switch"], subject, value, reason)
        case "lose_class":
            devices.pardon(tx, subject)
            return None
        case _:
            if details.get("by") == "trust":
                devices.pardon(tx, subject)
            return devices.set_revoked(tx, subject, value, reason)
