"""Frames and SQL, on a copy of the store in Parquet files that DuckDB reads.

DuckDB can't be the live store, as its writer locks readers out. So the states of all ads are copied to files
(`files.py`), and each read first applies what the change log has gained since (`tables.py`). A second table
holds every state that an ad has had, and views give both the same columns (`views.py`). A third holds the
change feed. Those two are built only once somebody asks for them. The files are only a cache: one that is
lost, damaged or can't be written costs time, and changes no answer.
"""

from jobcache.query.snapshot.reading import Snapshot, Snapshots

__all__ = ["Snapshot", "Snapshots"]
