"""The broker compares, counts and writes. It never fetches, parses or runs a model.

An answer's way through it:

    leasing → choosing → batching   which lane, which of its tasks, and the lease that holds them
    submission → checks             refuse it by name, retry it later, or count it
    voting → trust                  wait for another device, or admit it
    observing → history → rungs     lay it over the ad's earlier votes, and write the cells
"""

from jobcache.broker.core import Broker, Link
from jobcache.broker.results import SourceResult
from jobcache.broker.rollback import Rollback, Selection
from jobcache.broker.settings import Settings

__all__ = ["Broker", "Link", "Rollback", "Selection", "Settings", "SourceResult"]
