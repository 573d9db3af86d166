"""The columns that we look for in a user's table, and the names that people give them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from jobcache.contract import FIELDS

type Kind = Literal["text", "amount", "date", "flag"]


def name_key(name: str) -> str:
    """A heading without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Column:
    """A column to look for, by its name or an alias, and the type to give it."""

    name: str
    kind: Kind = "text"
    aliases: tuple[str, ...] = ()
    required: bool = False

    @property
    def keys(self) -> list[str]:
        """The headings that it answers to, the best first."""
        return [name_key(name) for name in (self.name, *self.aliases)]


def find_columns(headings: Sequence[str], columns: Sequence[Column]) -> dict[str, str]:
    """Each wanted column's heading. Exact names are served first, so that an alias never takes one."""
    found = {column.name: column.name for column in columns if column.name in headings}
    free = {name_key(heading): heading for heading in reversed(headings) if heading not in found}
    for keys in (slice(1), slice(1, None)):
        for column in columns:
            for key in column.keys[keys]:
                if column.name not in found and key in free:
                    found[column.name] = free.pop(key)
    return found


_ALIASES = {
    "title": ("job title", "position", "job", "role"),
    "organization": ("organisation", "company", "company name", "employer"),
    "description": ("job description", "text", "body"),
    "location": ("job location", "place"),
    "locality": ("city", "town"),
    "language": ("lang",),
    "salary": ("pay",),
    "salary_min": ("min salary", "min amount"),
    "salary_max": ("max salary", "max amount"),
    "salary_currency": ("currency",),
    "source_ref": ("requisition id",),
    "url": ("job url", "link", "job link", "urls", "links"),
    "posted_at": ("date posted", "posted", "published"),
    "valid_through": ("deadline", "closing date"),
}
_KINDS: dict[str, Kind] = {"text": "text", "number": "amount", "date": "date"}

AD_COLUMNS = {
    name: Column(name, _KINDS[spec.type], _ALIASES.get(name, ()))
    for name, spec in FIELDS.items()
    if spec.type in _KINDS
}
