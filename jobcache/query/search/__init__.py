"""Search, similar ads and recommendations, on a snapshot. Results hold one row per role."""

from jobcache.query.search.index import SearchIndex

__all__ = ["SearchIndex"]
