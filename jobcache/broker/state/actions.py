"""The log of what operators and the trust rules did, and why."""

from typing import Any

from jobcache.broker.state.transaction import Transaction, random_id
from jobcache.contract import BadInput
from jobcache.store.rows import insert_new
from jobcache.store.tables import ActionRow, actions


def log_action(tx: Transaction, kind: str, reason: str, **details: Any) -> str:
    """Record what was done and why, and return the id by which it can be undone."""
    action_id = random_id("act_")
    insert_new(tx.db, actions, [ActionRow(action_id, tx.now, kind, details, checked(reason))])
    return action_id


def checked(reason: str) -> str:
    """A reason as it is stored: on one line, of bounded length, and never blank."""
    if not (text := " ".join(reason.replace("\0", "").encode(errors="ignore").decode().split())):
        raise BadInput("Give a reason: it is recorded, for whoever wonders later.")
    return text[:1000]
