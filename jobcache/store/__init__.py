"""The shared database: one SQLAlchemy Core code path for SQLite, PostgreSQL and CockroachDB."""

from jobcache.store.database import Store, StoreUnavailable, get_setting, set_setting

__all__ = ["Store", "StoreUnavailable", "get_setting", "set_setting"]
