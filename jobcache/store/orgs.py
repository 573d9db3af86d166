"""Employers. Names with one `ids.org_key` are one org, which the operator may make an alias of another."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from jobcache.contract import ids
from jobcache.store.rows import rows_in
from jobcache.store.tables import orgs

_TRUE = orgs.alias("true_org")
_ALIASES = select(orgs.c.org_id, _TRUE.c.name).join(_TRUE, _TRUE.c.org_id == orgs.c.alias_of)


def true_names(db: Connection, names: Iterable[str]) -> dict[str, str]:
    """For each of these names that is an alias, the name of the org that it stands for."""
    org_ids = {name: ids.org_id(name) for name in names}
    true = {row.org_id: row.name for row in rows_in(db, _ALIASES, orgs.c.org_id, org_ids.values())}
    return {name: true[org_id] for name, org_id in org_ids.items() if org_id in true}
