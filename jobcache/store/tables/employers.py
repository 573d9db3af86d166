"""The employers that were named to `collect`, and what was found for each."""

from jobcache.store.tables.base import Row, table


class EmployerRow(Row):
    """An employer whose boards were looked for, and what was found."""

    employer_id: str
    name: str
    domain: str
    sources: list[str]  # their URLs; empty if none was found
    why: str  # how they were found, or why there are none
    looked_at: float


employers = table("employers", EmployerRow)
