"""The change log, filled from the votes that the store still holds, and saved searches.

The rules by which votes become cells are repeated here as they were in format 0001, so that this step does
the same in every later release.
"""

import json
import logging
import secrets
import time
from collections.abc import Iterator, Sequence
from compression import zstd
from datetime import UTC, datetime
from itertools import batched, groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_DAY = 86_400
_VOTES = """
    SELECT ads.ad_id, ads.first_seen, round, state, left_out_by, answer, claim, adapter_id, decided_at, reason
    FROM ads JOIN votes ON votes.task_id = ads.task_id
    WHERE round IS NOT NULL ORDER BY ads.ad_id, round, cast_at, vote_id
"""
_LAST_READ = (
    "SELECT max(seen_at) FROM tasks WHERE source_id IS NOT NULL UNION SELECT max(read_at) FROM sources"
)


def upgrade() -> None:
    change_log = op.create_table(
        "change_log",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("token", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("entries", sa.LargeBinary, nullable=False),
        if_not_exists=True,
    )
    op.create_index("change_log_by_at", "change_log", ["at"], if_not_exists=True)
    sightings = op.create_table(
        "sightings",
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("part", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("until", sa.Double, nullable=False),
        sa.Column("is_reading", sa.Boolean, nullable=False),
        sa.Column("ad_ids", sa.LargeBinary, nullable=False),
        if_not_exists=True,
    )
    op.create_index("sightings_by_until", "sightings", ["until", "since"], if_not_exists=True)
    op.create_table(
        "saved_searches",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("query", sa.Text, nullable=False),
        sa.Column("filters", sa.Text, nullable=False),
        sa.Column("saved_at", sa.Double, nullable=False),
        sa.Column("checked_at", sa.Double),
        sa.Column("cursor", sa.BigInteger),
        if_not_exists=True,
    )
    op.create_table(
        "alerts",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("ad_id", sa.Text, primary_key=True),
        sa.Column("reported_at", sa.Double),
        if_not_exists=True,
    )
    db = op.get_bind()
    rows = _fill(db, change_log, sightings)
    if db.dialect.name == "postgresql":
        op.execute(f"CREATE SEQUENCE IF NOT EXISTS change_log_seq START {rows + 1} OWNED BY change_log.seq")


def _fill(db: sa.Connection, change_log: sa.Table, sightings: sa.Table) -> int:
    """Write the log afresh, and return how many rows it has."""
    db.execute(change_log.delete())
    db.execute(sightings.delete())
    votes = db.execute(sa.text(_VOTES), execution_options={"yield_per": 1_000})
    entries = [
        (entry[1], json.dumps(entry, separators=(",", ":")))
        for _, cast in groupby(votes, lambda vote: vote.ad_id)
        for entry in _entries(list(cast))
    ]
    if not entries:
        return 0
    entries.sort(key=lambda entry: entry[0])
    for seq, some in enumerate(batched(entries, 1_000, strict=False), 1):
        packed = zstd.compress(f"[{','.join(text for _, text in some)}]".encode())
        db.execute(
            change_log.insert().values(seq=seq, token=secrets.token_hex(6), at=some[-1][0], entries=packed)
        )
    last_read = [at for at in db.scalars(sa.text(_LAST_READ)) if at is not None]
    readings = {*last_read, *{at // _DAY: at for at, _ in entries}.values()}
    nobody = {"seq": seq, "is_reading": True, "ad_ids": zstd.compress(b"")}
    db.execute(
        sightings.insert(), [nobody | {"part": n, "since": at, "until": at} for n, at in enumerate(readings)]
    )
    _note_reach(db, entries[0][0])
    return seq


def _note_reach(db: sa.Connection, first: float) -> None:
    pruned = db.scalar(sa.text("SELECT value FROM settings WHERE name = 'tidied_to'"))
    reach = {"complete_from": max(first, float(pruned or 0)), "exact_from": time.time()}
    db.execute(
        sa.text("INSERT INTO settings (name, value) VALUES ('history', :reach) ON CONFLICT DO NOTHING"),
        {"reach": json.dumps(reach)},
    )
    logging.getLogger("jobcache").warning(
        "This store now keeps history. Its stored votes reach back to %s, and hold every change from %s on. "
        "For times before today, `as_of` shows today's roles and annotations.",
        *(datetime.fromtimestamp(at, UTC).date() for at in (first, reach["complete_from"])),
    )


def _entries(cast: Sequence[Any]) -> Iterator[list[Any]]:
    """One ad's entries: its id, the time, the former values, and the lines of the feed."""
    ad_id, at = cast[0].ad_id, cast[0].first_seen
    yield [ad_id, at, None, [["new"]]]
    shown: dict[str, Any] = {}
    given_by: dict[str, str] = {}
    for vote in _winners(cast):
        is_first, is_gone = not given_by, vote.answer in ("closed", "not_ad")
        after = dict(shown) if is_gone else _laid_over(shown, given_by, vote)
        if is_first:
            shown = after if given_by else {}
            continue
        at = max(at, vote.decided_at)
        edited = [name for name in {**shown, **after} if name != "raw" and shown.get(name) != after.get(name)]
        kind = "corrected" if (vote.reason or "").startswith("a replay") else "changed"
        changes: list[Any] = [[kind, name, shown.get(name), after.get(name)] for name in edited]
        if edited:
            after |= {"changed_at": at, "changed": edited}
        if is_gone != bool(shown.get("closed_at")):
            after["closed_at"] = at if is_gone else None
            turn = (
                ["closed", "status", "open", "closed"]
                if is_gone
                else ["reopened", "status", "closed", "open"]
            )
            changes.insert(0, turn)
        if undo := {key: shown.get(key) for key in {**shown, **after} if shown.get(key) != after.get(key)}:
            yield [ad_id, at, undo, changes]
        shown = after


def _winners(cast: Sequence[Any]) -> Iterator[Any]:
    for _, together in groupby(cast, lambda vote: vote.round):
        votes = list(together)
        counted = [vote for vote in votes if not vote.left_out_by]
        support = [vote for vote in counted if vote.state in ("admitted", "confirmed")]
        if len(counted) == len(votes) or 2 * len(support) > len(counted):
            yield from [vote for vote in support if vote.answer != "unchanged"][-1:]


def _laid_over(shown: dict[str, Any], given_by: dict[str, str], vote: Any) -> dict[str, Any]:
    claim = json.loads(vote.claim)
    giver, blanks = f"{vote.adapter_id} {claim.get('method', '')}", claim.get("blanks", {})
    stays = claim.get("unknown", ()) if vote.answer == "ad" else given_by
    withdrawn = {name for name, by in given_by.items() if by == giver and name not in stays} | {*blanks}
    given_by |= dict.fromkeys([*claim["values"], *blanks], giver)
    return {name: value for name, value in shown.items() if name not in withdrawn} | dict(claim["values"])
