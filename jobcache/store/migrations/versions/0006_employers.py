"""The employers that were named to `collect`, with the sources that were found for them."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "employers",
        sa.Column("employer_id", sa.Text, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("name", "domain", "sources", "why")),
        sa.Column("looked_at", sa.Double, nullable=False),
        if_not_exists=True,
    )
