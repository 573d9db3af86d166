"""The broker hands out work, and decides which answers to believe. It never fetches, parses or runs a model.

It keeps no state of its own. Each call is one `Transaction` on the store, so several brokers can serve one.
Its folders import only those before them: state, leasing, voting, ads, enrichment, core, access, admin, http.

A task's life
-------------
A task is one question: what a source lists (discover), what an ad says (observe), or something to compute
from an ad (annotate, match, embed). It waits in a lane, with the other tasks that can share a lease.

    queued → due → leased → answered → due again later, or done
              ↑       │         │
              └───────┴─────────┘  the lease expired, the answer failed, or its vote needs a check

1. Adding a source queues a discover task. Its admitted list queues an observe task for each URL. An
   admitted ad queues an annotate task, and that may queue a match task.
2. A task is due once its `due_at` has passed. `leasing` lends a device a batch from the lane that is due
   first. Only the lease records that, so a lease that expires needs no cleaning up.
3. The device submits its answers. `voting` refuses each by name, or sets a later try for a failure, or
   counts it as a vote.
4. Once a vote is admitted, a discover or observe task is due again after an interval that follows how
   often its answer changes. An enrichment task is done, and retention deletes it later.

What differs between kinds of task is in their `TaskHandler`. All the rest is the same for every kind.

`voting` explains a vote's life, and `ads` how votes become the cells that users see.
"""

from jobcache.broker.ads.results import SourceResult
from jobcache.broker.core import Broker, LocalClient
from jobcache.broker.state.settings import Settings
from jobcache.broker.voting.rollback import Rollback, Selection

__all__ = ["Broker", "LocalClient", "Rollback", "Selection", "Settings", "SourceResult"]
