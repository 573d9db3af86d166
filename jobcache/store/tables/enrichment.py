"""What devices have computed from the ads. All of it can be computed again."""

from typing import Any

from sqlalchemy import Index

from jobcache.store.tables.base import Row, table


class AnnotationRow(Row):
    """An ad's facets, and what matching needs to know of it."""

    ad_id: str
    version: str
    asked_at: float  # when the ad had the values that this was made from
    seniority: str | None
    role_family: str | None
    skills: list[str]
    latitude: float | None
    longitude: float | None
    search_text: str
    sketch: str  # only devices read it
    blocks: list[int]
    loose_blocks: list[int]  # keys that count only between two sources
    source: int
    variant: int  # equal among ads of a role that can speak for each other
    site: int  # an employer in a town
    # The rest of `contract.enrichment.Facets`. They are null in a row from before they existed.
    isco_code: str | None = None
    occupation: str | None = None
    isco_confidence: float | None = None
    experience_years: float | None = None
    education: str | None = None
    salary_year_min: float | None = None
    salary_year_max: float | None = None
    salary_implausible: bool | None = None
    region_code: str | None = None
    region_codes: list[str] | None = None
    places: list[str] | None = None


class BlockRow(Row):
    """The latest few ads under one blocking key."""

    block: int
    ad_ids: str  # separated by spaces


class PinRow(Row):
    """An ad that the operator placed. Matching never moves it, or joins two roles that each have one."""

    ad_id: str


class CachedAnswerRow(Row):
    """A costly answer, under a hash of the enricher, its version and its input, for all ads of one text."""

    work_key: str
    kind: str  # a model pack's id, or "extract"
    done_at: float
    vector: bytes | None = None
    fields: dict[str, Any] | None = None


class AdWorkRow(Row):
    """Work that an ad's present text calls for, done or not."""

    ad_id: str
    enricher: str
    work_key: str
    filled: dict[str, Any] | None = None  # the cells that a language model's answer gave the ad


annotations = table("annotations", AnnotationRow, Index(None, "site"))
blocks = table("blocks", BlockRow)
pins = table("pins", PinRow)
work_cache = table("work_cache", CachedAnswerRow)
ad_work = table("ad_work", AdWorkRow, Index(None, "work_key"), key_columns=2)
