"""The lists of jobs that people import into a workspace: bare links, or their own tracking sheet."""

import os
import re
from dataclasses import replace
from typing import Any

import polars as pl

from jobcache.contract import BadInput
from jobcache.tabular.columns import AD_COLUMNS, Column
from jobcache.tabular.tables import Table, read_table, read_urls
from jobcache.workspace.jobs.records import BUILT_IN, STATUSES

_COLUMNS = (
    *(AD_COLUMNS[name] for name in ("url", "title", "organization", "location", "salary", "description")),
    Column("status", aliases=("stage", "application status")),
    Column("evaluation", "amount", aliases=("rating",)),
    Column("applied_on", "date", aliases=("date applied", "applied date", "application date")),
    Column("follow_up", "date", aliases=("follow up date",)),
    Column("application_notes", aliases=("notes", "note", "comment", "comments", "remarks")),
)
_NAMES = {column.name for column in _COLUMNS}
_NO_SCHEME = re.compile(r"[\w-]+(\.[\w-]+)+/")


def read_jobs(source: Table) -> list[dict[str, Any]]:
    """What `Workspace.add_all` takes. A table's unknown columns become custom ones, so nothing is lost."""
    if isinstance(source, str | os.PathLike) and not _is_table(source):
        return [{"url": _with_scheme(url)} for url in read_urls(source)]
    table = read_table(source, _COLUMNS)
    if table["url"].is_null().all() and table.height:
        table = table.drop("url").rename({_link_column(table): "url"})
    rows = (
        {name: cell for name, cell in row.items() if cell is not None} for row in table.iter_rows(named=True)
    )
    return [_job(row) for row in rows if row]


def _is_table(path: str | os.PathLike[str]) -> bool:
    try:
        table = read_table(path, [replace(column, kind="text") for column in _COLUMNS])
    except BadInput:
        return False  # `read_urls` says why, if it is no list either
    return sum(not column.is_null().all() for column in table) > 1


def _link_column(table: pl.DataFrame) -> str:
    """Under a heading that we don't know, the one column that holds mostly web addresses."""
    shares = table.select(pl.col(pl.String).str.contains(r"(?i)^\s*https?://").mean()).row(0, named=True)
    found = [name for name, share in shares.items() if name not in _NAMES and (share or 0) > 0.5]
    if len(found) != 1:
        doubt = f"{' and '.join(map(repr, found))} all hold links" if found else "No column holds links"
        raise BadInput(f"{doubt}. Put the heading URL over the links to the ads.")
    return found[0]


def _job(row: dict[str, Any]) -> dict[str, Any]:
    job = {name: cell for name, cell in row.items() if name in _NAMES}
    if applied := job.pop("applied_on", None):
        job.setdefault("status", "applied")
    if "status" in job:  # it was reached on some earlier day, not on that of the import
        job["history"] = dict.fromkeys(STATUSES) | {"applied": applied}
    custom = {_free_name(name): str(cell).strip() for name, cell in row.items() if name not in _NAMES}
    return job | {"url": _with_scheme(job.get("url", "").strip()), "custom_columns": custom}


def _with_scheme(url: str) -> str:
    return f"https://{url}" if _NO_SCHEME.match(url) else url


def _free_name(heading: str) -> str:
    return f"{heading} (imported)" if heading in BUILT_IN else heading
