"""The shared database: one SQLAlchemy Core code path for SQLite, PostgreSQL and CockroachDB.

`tables` declares each table as a typed row, `rows` reads and writes many rows in one statement, and `Store`
runs a function in a transaction. A change to a table needs a file in `migrations`.

The three rungs
---------------
A value is stored at the most general place where it holds, and a reader takes the most specific one.

    role        what all ads of one job share, such as its title and pay
    ad          only what differs from its role, and what is always an ad's own, such as its URL and dates
    workspace   only what one user has changed; it is in a private file, and never in this store

What an ad shows is its projection: its own cells laid over those that it inherits. Text is inherited only
within a language, and a blank on the ad stops inheritance. So moving an ad to another role need change
nothing that it shows: `ads.place` gives it an override or a blank for each difference.
"""

from jobcache.store.database import Store, StoreUnavailable, get_setting, set_setting

__all__ = ["Store", "StoreUnavailable", "get_setting", "set_setting"]
