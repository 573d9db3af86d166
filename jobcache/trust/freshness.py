"""How often an ad changes, and so when to read it again.

A source's rate is what its ads showed, starting from the policy's guess. An ad's rate is what it showed
itself, starting from its source's. Reading an ad every T seconds leaves it stale for about rate × T / 2 of
the time, so for a fixed number of fetches the least staleness comes from T ∝ 1 / √rate.
"""

from math import sqrt

from jobcache.trust.policy import DAY, Policy
from jobcache.trust.records import SourceStats, TaskTrust

AD_PRIOR = 3.0  # an ad's own record outweighs its source's after this many expected changes
SOURCE_MEMORY = 200.0  # changes; older ones fade, as a source's habits shift
SHORTEST = 1 / 8  # of the usual interval


def change_rate(policy: Policy, cell: TaskTrust, source: SourceStats) -> float:
    """Expected changes a second."""
    if cell.one_shot:
        return 0.0
    usual = (source.changes + 1) / (source.watched + DAY / policy.change_rate)
    return (cell.changes + AD_PRIOR) / (cell.watched + AD_PRIOR / usual)


def watch(cell: TaskTrust, source: SourceStats, seconds: float, changed: bool) -> None:
    """Learn from two admitted readings, so many seconds apart."""
    seconds = abs(seconds)  # two brokers' clocks may differ a little
    if changed:
        seconds /= 2  # it changed at some point between them, and later changes were hidden
        cell.changes += 1
        source.changes += 1
        if source.changes > SOURCE_MEMORY:
            source.changes /= 2
            source.watched /= 2
    cell.watched += seconds
    source.watched += seconds


def refresh_interval(policy: Policy, cell: TaskTrust, source: SourceStats, window: float) -> float:
    """Seconds from one reading to the next, never more than the window."""
    if not policy.adaptive_refresh or cell.one_shot:
        return window
    usual = min(window / 2, policy.refresh_seconds)  # at the assumed rate
    share = sqrt(policy.change_rate / DAY / change_rate(policy, cell, source))
    return min(window, usual * max(SHORTEST, share))
