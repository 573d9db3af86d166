"""The operator's corrections to roles and employers. Run one with `broker.write`."""

from sqlalchemy import select

from jobcache.broker.enrichment.annotate import queue_annotation
from jobcache.broker.enrichment.configuration import HANDLERS, OLDEST_FIRST
from jobcache.broker.state.actions import log_action
from jobcache.broker.state.handler import AdChange
from jobcache.broker.state.transaction import Transaction
from jobcache.contract import BadInput, ids
from jobcache.store import roles, tables
from jobcache.store.ads import Ad, current_id, read_ads, read_members
from jobcache.store.rows import by_key, insert_new, rows_in, update_in
from jobcache.store.tables import OrgRow, PinRow, ads, orgs, pins


def move(tx: Transaction, ad_id: str, role_id: str, reason: str) -> None:
    """Put an ad in a role. Nothing that it shows changes, and matching leaves it there."""
    ad = _ad(tx, ad_id)
    if not (role := by_key(tx.db, tables.roles, [role_id]).get(role_id)):
        raise BadInput(f"There is no role {role_id[:80]!r}.")
    if role_id != ad.row.role_id:
        roles.reparent(tx.db, [(ad, role)], tx.now)
    _pin(tx, ad)
    log_action(tx, "move", reason, ad_id=ad.ad_id, left=ad.row.role_id, role_id=role_id)


def split(tx: Transaction, ad_id: str, reason: str) -> str:
    """Give an ad a role of its own, which matching never joins to the one that it left. Returns its id."""
    ad = _ad(tx, ad_id)
    if len(read_members(tx.db, [ad.row.role_id])) == 1:
        raise BadInput(f"{ad_id} is already the only ad of its role.")
    (role_id,) = roles.split(tx.db, [ad], tx.now)
    _pin(tx, ad)
    log_action(tx, "split", reason, ad_id=ad.ad_id, left=ad.row.role_id, role_id=role_id)
    return role_id


def synthesize(tx: Transaction, role_id: str, reason: str) -> dict[str, list[str]]:
    """Promote a role's majority values, and fill its ads' blanks with them. Returns what each ad gained."""
    if not by_key(tx.db, tables.roles, [role_id]):
        raise BadInput(f"There is no role {role_id[:80]!r}.")
    gains = roles.synthesize(tx.db, role_id, tx.now)
    log_action(tx, "synthesize", reason, role_id=role_id, filled=gains)
    changes = [
        AdChange(ad.ad_id, ad.row.url, role_id, ad.cells, gains[ad.ad_id])
        for ad in read_ads(tx.db, gains).values()
    ]
    for handler in HANDLERS.values():
        handler.ads_changed(tx, changes)
    return gains


def alias(tx: Transaction, name: str, of: str | None, reason: str) -> int:
    """Make one employer's name stand for another's, or with None for itself. Counts the ads to regroup."""
    if not name.strip() or (of is not None and not of.strip()):
        raise BadInput("An employer's name can't be blank.")
    org_id, true_id = ids.org_id(name), of and ids.org_id(of)
    insert_new(tx.db, orgs, [OrgRow(ids.org_id(each), each) for each in (name, of) if each])
    if true_id:
        true_id = by_key(tx.db, orgs, [true_id])[true_id].alias_of or true_id
        if true_id == org_id:
            raise BadInput(f"{of!r} already stands for {name!r}.")
    followers = rows_in(tx.db, select(orgs.c.org_id), orgs.c.alias_of, [org_id] if true_id else [])
    renamed = [org_id, *(row.org_id for row in followers)]
    update_in(tx.db, orgs.c.org_id, renamed, alias_of=true_id)
    theirs = rows_in(tx.db, select(ads.c.ad_id), ads.c.org_id, renamed)
    affected = read_ads(tx.db, (row.ad_id for row in theirs))
    queue_annotation(tx, {ad_id: ad.values for ad_id, ad in affected.items()})
    log_action(tx, "alias", reason, name=name, of=of)
    return len(affected)


def _ad(tx: Transaction, ad_id: str) -> Ad:
    if not (found := read_ads(tx.db, [current_id(tx.db, ad_id)])):
        raise BadInput(f"There is no ad {ad_id[:80]!r}.")
    return found.popitem()[1]


def _pin(tx: Transaction, ad: Ad) -> None:
    """Pin an ad that was moved, and one that it left behind."""
    behind = rows_in(tx.db, OLDEST_FIRST.limit(1), ads.c.role_id, [ad.row.role_id])
    insert_new(tx.db, pins, [PinRow(ad_id) for ad_id in {ad.ad_id, *(row.ad_id for row in behind)}])
