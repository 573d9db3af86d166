"""The operator's settings and pauses as they were at some time, told from today's and the action log."""

from random import Random

from sqlalchemy import Connection, select

from jobcache.broker.state.settings import Settings
from jobcache.broker.state.transaction import Transaction
from jobcache.store.tables import actions, switches


def rules_at(db: Connection, now: float) -> Transaction:
    """The rules as a broker would have read them at `now`. A pause's private reason is left out."""
    tx = Transaction(db, now, Random(), {}, {})
    later = select(actions.c.details).where(actions.c.kind == "configure", actions.c.at > now)
    for details in db.scalars(later.order_by(actions.c.at.desc())):
        before = details.get("before", {})
        tx.settings = tx.settings.but(
            **{name: before[name] for name in before.keys() & Settings.model_fields}
        )
    tx.switches = dict.fromkeys(pauses_at(db, now), "")
    return tx


def pauses_at(db: Connection, now: float) -> dict[tuple[str, str], float]:
    """When each pause that was in force at `now` began, by its kind and target."""
    pauses = {(row.kind, row.target): row.since for row in db.execute(select(switches))}
    logged = select(actions.c.at, actions.c.details).where(actions.c.kind.in_(["switch_off", "switch_on"]))
    for at, details in db.execute(logged.order_by(actions.c.at.desc())):
        key = details["switch"], details["subject"]
        if at > now and not details.get("before"):
            pauses.pop(key, None)
        elif at > now or pauses.get(key, 0) > now:
            # This pause was already in force, so it began with an earlier action.
            pauses[key] = at
    return pauses
