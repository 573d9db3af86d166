"""Columns for an ad's occupation, requirements, yearly pay and regions.

They stay empty until the ads are annotated again, which the next collect asks for.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_COLUMNS = {
    "isco_code": sa.Text,
    "occupation": sa.Text,
    "isco_confidence": sa.Double,
    "experience_years": sa.Double,
    "education": sa.Text,
    "salary_year_min": sa.Double,
    "salary_year_max": sa.Double,
    "salary_implausible": sa.Boolean,
    "region_code": sa.Text,
    "region_codes": sa.Text,
    "places": sa.Text,
}


def upgrade() -> None:
    present = {column["name"] for column in sa.inspect(op.get_bind()).get_columns("annotations")}
    for name, kind in _COLUMNS.items():
        if name not in present:
            op.add_column("annotations", sa.Column(name, kind))
