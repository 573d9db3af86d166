"""Fingerprints, moves, and the list of sources. A source's secret leaves its URL for a column of its own."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from jobcache.contract.urls import KEY_NUMBER, split_secret

revision = "0003"
down_revision = "0002"

_COLUMNS: dict[str, dict[str, Any]] = {
    "sources": {"secret": sa.Text, "tags": sa.Text, "removed_at": sa.Double, "fell_by": sa.BigInteger},
    "tasks": {"fingerprint": sa.Text, "job_id": sa.Text, "read_as": sa.Text},
}
# Where a source's URL was copied to.
_COPIES = (
    ("sources", "reads"), ("sources", "error_message"), ("sources", "note"),
    ("lanes", "reads"), ("tasks", "error"), ("tasks", "validators"), ("votes", "evidence"),
)  # fmt: skip
_OF_SOURCE = {"votes": "task_id IN (SELECT task_id FROM tasks WHERE source_id = :id)"}


def upgrade() -> None:
    db = op.get_bind()
    for table, columns in _COLUMNS.items():
        present = {column["name"] for column in sa.inspect(db).get_columns(table)}
        for name in (name for name in columns if name not in present):
            op.add_column(table, sa.Column(name, columns[name]))
    op.create_table(
        "moves",
        sa.Column("task_id", sa.Text, primary_key=True),
        sa.Column("to_task_id", sa.Text, nullable=False),
        if_not_exists=True,
    )
    op.create_index("moves_by_to_task_id", "moves", ["to_task_id"], if_not_exists=True)
    _split_secrets(db)


def _split_secrets(db: sa.Connection) -> None:
    sources = db.execute(
        sa.text("SELECT source_id, url FROM sources WHERE url LIKE 'http%' ORDER BY added_at")
    )
    urls = {row.source_id: row.url for row in sources}
    taken = set(urls.values())
    for source_id, old in urls.items():
        new, secret = split_secret(old)
        if not secret:
            continue
        bare, number = new, 1
        while new in taken:
            number += 1
            new = f"{bare}{'&' if '?' in bare else '?'}{KEY_NUMBER}={number}"
        taken.add(new)
        given = {"id": source_id, "old": old, "new": new, "secret": secret}
        # A feed's further pages have the key too, among other parameters.
        cuts = [(cut, "") for pair in secret.split("&") for cut in (f"{pair}&", f"&{pair}", f"?{pair}")]
        for table, column in _COPIES:
            change = sa.text(
                f"UPDATE {table} SET {column} = replace({column}, :old, :new)"
                f" WHERE {_OF_SOURCE.get(table, 'source_id = :id')}"
                f" AND replace({column}, :old, '') <> {column}"
            )
            db.execute(change, [given | {"old": was, "new": now} for was, now in [(old, new), *cuts]])
        db.execute(sa.text("UPDATE tasks SET url = :new WHERE source_id = :id AND url = :old"), given)
        db.execute(sa.text("UPDATE sources SET url = :new, secret = :secret WHERE source_id = :id"), given)
