"""Every table of the shared store."""

from jobcache.store.tables.access import credentials, invitations, uploads
from jobcache.store.tables.base import metadata
from jobcache.store.tables.control import actions, settings, switches, usage
from jobcache.store.tables.enrichment import ad_work, annotations, blocks, pins, work_cache
from jobcache.store.tables.gateway import aggregates, candidates
from jobcache.store.tables.queue import hosts, lanes, leases, sources, tasks
from jobcache.store.tables.shared import ad_aliases, ads, orgs, roles, texts
from jobcache.store.tables.trust import cohorts, devices, families, score_events, votes

__all__ = [
    "actions",
    "ad_aliases",
    "ad_work",
    "ads",
    "aggregates",
    "annotations",
    "blocks",
    "candidates",
    "cohorts",
    "credentials",
    "devices",
    "families",
    "hosts",
    "invitations",
    "lanes",
    "leases",
    "metadata",
    "orgs",
    "pins",
    "roles",
    "score_events",
    "settings",
    "sources",
    "switches",
    "tasks",
    "texts",
    "uploads",
    "usage",
    "votes",
    "work_cache",
]
