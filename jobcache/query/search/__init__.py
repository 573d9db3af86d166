"""Search, similar ads and recommendations. Results hold one row for each role.

The words are in a tantivy index on disk (`text.py`), which is brought up to date from the change log before
each query. Filters are tested on the snapshot's columns (`filters.py`), so any column can be one. Where the
store has embeddings, an ad's cosine (`vectors.py`) is added to its score by words.
"""

from jobcache.query.search.index import SearchIndex

__all__ = ["SearchIndex"]
