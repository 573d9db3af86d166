"""The broker compares, counts and writes. It never fetches, parses or runs a model.

An answer's way through it:

    leasing → choosing → batching   which lane, which of its tasks, and the lease that holds them
    submission → checks             refuse it by name, retry it later, or count it
    voting → trust                  wait for another device, or admit it
    observing → history → rungs     lay it over the ad's earlier votes, and write the cells
"""

from jobcache.broker.ads.results import SourceResult
from jobcache.broker.core import Broker, LocalClient
from jobcache.broker.state.settings import Settings
from jobcache.broker.voting.rollback import Rollback, Selection

__all__ = ["Broker", "LocalClient", "Rollback", "Selection", "Settings", "SourceResult"]
