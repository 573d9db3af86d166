"""Compress long texts into packs, and each vote's evidence. Remember the ads that a rollback removed."""

import secrets
from compression import zstd
from itertools import batched

import sqlalchemy as sa
from alembic import op

from jobcache.store.tables.compression import compress

revision = "0005"
down_revision = "0004"

_AT_ONCE = 500
_PACK_BYTES = 128 * 1024
_AS_WRITTEN = {"sqlite": "rowid", "postgresql": "ctid"}  # so that a text is packed beside its HTML


def upgrade() -> None:
    op.create_table(
        "removed_ads",
        sa.Column("task_id", sa.Text, primary_key=True),
        sa.Column("first_seen", sa.Double, nullable=False),
        sa.Column("pinned_to", sa.Text),
        if_not_exists=True,
    )
    packs = op.create_table(
        "text_packs",
        sa.Column("pack_id", sa.Text, primary_key=True),
        sa.Column("body", sa.LargeBinary, nullable=False),
        if_not_exists=True,
    )
    places = op.create_table(
        "packed_texts",
        sa.Column("text_id", sa.Text, primary_key=True),
        sa.Column("pack_id", sa.Text, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        if_not_exists=True,
        sqlite_with_rowid=False,
    )
    db = op.get_bind()
    if sa.inspect(db).has_table("texts"):
        _pack_texts(db, packs, places)
        op.drop_table("texts")
    columns = {column["name"] for column in sa.inspect(db).get_columns("votes")}
    if "packed_evidence" not in columns:
        op.add_column("votes", sa.Column("packed_evidence", sa.LargeBinary))
    if "evidence" in columns:
        _pack_evidence(db)
        op.drop_column("votes", "evidence")
    if db.dialect.name == "sqlite":  # with row ids, SQLite stores each of these small rows' keys twice
        with op.batch_alter_table("blocks", recreate="always", table_kwargs={"sqlite_with_rowid": False}):
            pass


def _pack_texts(db: sa.Connection, packs: sa.Table, places: sa.Table) -> None:
    texts = sa.table("texts", sa.column("text_id"), sa.column("body"))
    in_order = sa.select(texts.c.text_id).order_by(sa.text(_AS_WRITTEN.get(db.dialect.name, "text_id")))
    done = set(db.scalars(sa.select(places.c.text_id)))
    for some in batched([key for key in db.scalars(in_order) if key not in done], _AT_ONCE, strict=False):
        bodies = dict(map(tuple, db.execute(sa.select(texts).where(texts.c.text_id.in_(some)))))
        joined: dict[str, bytearray] = {}
        rows, pack_id = [], ""
        for key in some:
            body = bodies[key].encode()
            if not pack_id or len(joined[pack_id]) + len(body) >= _PACK_BYTES:
                joined[pack_id := secrets.token_hex(8)] = bytearray()
            rows.append(
                {"text_id": key, "pack_id": pack_id, "start": len(joined[pack_id]), "size": len(body)}
            )
            joined[pack_id] += body
        db.execute(packs.insert(), [{"pack_id": key, "body": zstd.compress(joined[key])} for key in joined])
        db.execute(places.insert(), rows)


def _pack_evidence(db: sa.Connection) -> None:
    names = ("task_id", "vote_id", "evidence")
    votes = sa.table("votes", *map(sa.column, names), sa.column("packed_evidence", sa.LargeBinary))
    to_pack = sa.select(*(votes.c[name] for name in names)).where(votes.c.evidence.is_not(None))
    one = (votes.c.task_id == sa.bindparam("task")) & (votes.c.vote_id == sa.bindparam("vote"))
    update = votes.update().where(one).values(evidence=None, packed_evidence=sa.bindparam("packed"))
    task_ids = db.scalars(to_pack.with_only_columns(votes.c.task_id).distinct()).all()
    for some in batched(task_ids, _AT_ONCE, strict=False):
        rows = db.execute(to_pack.where(votes.c.task_id.in_(some))).all()
        db.execute(update, [{"task": t, "vote": v, "packed": compress(text.encode())} for t, v, text in rows])
