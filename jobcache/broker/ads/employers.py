"""What the store remembers of employers: their sources, and the further boards behind a careers page."""

from collections.abc import Iterable

from sqlalchemy import select

from jobcache.broker.state.transaction import Transaction
from jobcache.contract import ids
from jobcache.store.rows import put, read_all, rows_in
from jobcache.store.tables import EmployerRow, employers, lanes, sources, tasks


def employer_id(name: str, domain: str) -> str:
    """The id of a looked-up employer. The name's case and a leading "www." don't count."""
    return ids.make_id("emp_", f"{name.casefold()}\n{domain.removeprefix('www.')}")


def known_employers(tx: Transaction) -> list[EmployerRow]:
    """Every employer that was looked for, by name."""
    return read_all(tx.db, EmployerRow, select(employers).order_by(employers.c.name, employers.c.domain))


def remember(tx: Transaction, name: str, domain: str, urls: list[str], why: str) -> None:
    """Keep the outcome of one search."""
    put(tx.db, employers, [EmployerRow(employer_id(name, domain), name, domain, urls, why, tx.now)])


def further_boards(tx: Transaction, urls: Iterable[str]) -> list[str]:
    """The boards beyond the first that these careers pages pointed to, when they were last read."""
    lists = (
        select(tasks.c.input)
        .join(lanes, lanes.c.lane_id == tasks.c.lane_id)
        .join(sources, sources.c.source_id == lanes.c.source_id)
        .where(lanes.c.kind == "discover", tasks.c.listed)
    )
    standing = (row.input.get("standing", {}) for row in rows_in(tx.db, lists, sources.c.url, urls))
    return list(dict.fromkeys(url for body in standing for url in body.get("more", ())))
