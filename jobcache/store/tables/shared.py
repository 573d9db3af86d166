"""The shared rungs: what is believed about each role, ad and employer. It all follows from the votes."""

from typing import Any, Literal

from sqlalchemy import Index

from jobcache.store.tables.base import Row, table

# "absent" is no claim: it only hides the role's value, so that moving an ad changes nothing it shows.
type Blank = Literal["empty", "redacted", "absent"]


class RoleRow(Row):
    """One job, with the cells that its ads share."""

    role_id: str
    language: str  # its text is inherited only by ads in this language
    cells: dict[str, Any]  # field → value; a long field holds a key of `texts`
    written_at: float


class AdRow(Row):
    """One normalized URL in one language."""

    ad_id: str
    task_id: str  # the task that observes its URL, and knows its source and when it was last seen
    role_id: str
    url: str
    language: str
    cells: dict[str, Any]  # only the values that the role doesn't give it
    first_seen: float
    written_at: float
    org_id: str | None = None
    blanks: dict[str, Blank] | None = None  # each stops inheritance
    changed_at: float | None = None
    changed: list[str] | None = None  # the fields that changed then
    closed_at: float | None = None


class AliasRow(Row):
    """The id that an ad had before its language or its URL changed."""

    alias: str
    task_id: str


class OrgRow(Row):
    """An employer."""

    org_id: str
    name: str
    country_code: str | None = None
    industry: str | None = None
    alias_of: str | None = None  # the org that this is another name for


class TextRow(Row):
    """Where a description or a list of URLs lies. `store.texts` explains the packs."""

    text_id: str
    pack_id: str
    start: int  # in bytes, once the pack is decompressed
    size: int


class TextPackRow(Row):
    """Some texts, joined and compressed."""

    pack_id: str
    body: bytes


class RemovedAdRow(Row):
    """What an ad that a rollback removed gets back if it returns, as its votes can't tell."""

    task_id: str
    first_seen: float
    pinned_to: str | None = None  # the role that the operator kept it in


roles = table("roles", RoleRow)
ads = table("ads", AdRow, Index(None, "role_id"))
ad_aliases = table("ad_aliases", AliasRow)
orgs = table("orgs", OrgRow)
texts = table("packed_texts", TextRow)
text_packs = table("text_packs", TextPackRow)
removed_ads = table("removed_ads", RemovedAdRow)
