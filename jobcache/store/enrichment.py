"""Reading what devices have computed."""

from collections.abc import Iterable

from sqlalchemy import Connection, select

from jobcache.contract import ModelPack
from jobcache.contract.enrichment import EnrichmentSettings
from jobcache.store.database import get_setting, set_setting
from jobcache.store.rows import read, rows_in
from jobcache.store.tables import ad_work, work_cache


def read_settings(db: Connection) -> EnrichmentSettings:
    """The store's enrichment settings, or the defaults if it has none."""
    return EnrichmentSettings.model_validate(get_setting(db, "enrichment") or {})


def write_settings(db: Connection, settings: EnrichmentSettings) -> None:
    set_setting(db, "enrichment", settings.model_dump(mode="json"))


def embedded_ads(db: Connection, pack: ModelPack, ad_ids: Iterable[str] | None = None) -> dict[str, str]:
    """The work key of each ad whose present text has a vector from this pack."""
    query = (
        select(ad_work.c.ad_id, ad_work.c.work_key)
        .join(work_cache, work_cache.c.work_key == ad_work.c.work_key)
        .where(work_cache.c.kind == pack.id)
    )
    rows = read(db, query) if ad_ids is None else rows_in(db, query, ad_work.c.ad_id, ad_ids)
    return {row.ad_id: row.work_key for row in rows}


def read_vectors(db: Connection, work_keys: Iterable[str]) -> dict[str, bytes]:
    """The packed vectors that are kept under these work keys."""
    query = select(work_cache.c.work_key, work_cache.c.vector)
    return {row.work_key: row.vector for row in rows_in(db, query, work_cache.c.work_key, work_keys)}
