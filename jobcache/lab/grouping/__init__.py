"""Group a table of ads into roles, and study how well that works."""

from jobcache.lab.grouping.table import group_ads

__all__ = ["group_ads"]
