"""jobcache keeps a shared, fresh, trustworthy set of job ads. Each name below loads on first use."""

import sqlite3  # noqa: F401  In a conda Python it must load before pyarrow, which brings an older libstdc++.
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jobcache.api.cache import Cache, open
    from jobcache.api.workspaces import open_workspace
    from jobcache.contract import JobcacheError, Observation, normalize_url
    from jobcache.device.finding import find_boards
    from jobcache.device.scrape import discover, scrape_url
    from jobcache.lab.simulator import simulate
    from jobcache.lab.workbench import Workbench
    from jobcache.tabular.annotating import annotate_ads
    from jobcache.tabular.grouping import group_ads

_HOMES = {
    "Cache": "api.cache",
    "JobcacheError": "contract",
    "Observation": "contract",
    "Workbench": "lab.workbench",
    "annotate_ads": "tabular.annotating",
    "discover": "device.scrape",
    "find_boards": "device.finding",
    "group_ads": "tabular.grouping",
    "normalize_url": "contract",
    "open": "api.cache",
    "open_workspace": "api.workspaces",
    "scrape_url": "device.scrape",
    "simulate": "lab.simulator",
}

__all__ = [
    "Cache",
    "JobcacheError",
    "Observation",
    "Workbench",
    "annotate_ads",
    "discover",
    "find_boards",
    "group_ads",
    "normalize_url",
    "open",
    "open_workspace",
    "scrape_url",
    "simulate",
]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("jobcache.contract.version").VERSION
    if name not in _HOMES:
        raise AttributeError(f"module 'jobcache' has no attribute {name!r}")
    return getattr(import_module(f"jobcache.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
