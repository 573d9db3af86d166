"""How often an ad changes, and so when to read it again.

A source's rate is what its ads showed, starting from the policy's guess. An ad's rate is what it showed
itself, starting from its source's. Each source also shows how much more its ads change in their first week,
and how much less at weekends. Reading an ad every T seconds leaves it stale for about rate × T / 2 of the
time, so for a fixed number of fetches the least staleness comes from T ∝ 1 / √rate.
"""

from math import sqrt

from jobcache.trust.policy import DAY, Policy
from jobcache.trust.records import SourceStats, Tally, TaskTrust

WEEK = 7 * DAY
WEEKEND = 2 * DAY
FIRST_SATURDAY = 2 * DAY  # Of Unix time. Weekends are counted in UTC.
AD_PRIOR = 3.0  # An ad's own record outweighs its source's after this many expected changes.
PATTERN_PRIOR = 1.0  # Likewise a source's pattern, against there being none.
SOURCE_MEMORY = 200.0  # This counts changes. Older ones fade, as a source's rate shifts.
SHORTEST = 1 / 8  # Of the usual interval.


def change_rate(policy: Policy, task: TaskTrust, source: SourceStats) -> float:
    """Expected changes a second, over a whole week."""
    if task.one_shot:
        return 0.0
    usual = _source_rate(policy, source)
    young, older = _factors(source.young, source)
    own = (task.changes + AD_PRIOR) / (task.watched + AD_PRIOR / usual)
    return own * (young if task.watched < WEEK else older)


def watch(task: TaskTrust, source: SourceStats, now: float, changed: bool) -> None:
    """Learn from an admitted reading, and from the time since the one before."""
    seconds = abs(now - task.seen)  # Two brokers' clocks may differ a little.
    weekend = abs(_weekend_seconds(now) - _weekend_seconds(task.seen)) / seconds if seconds else 0.0
    if changed:
        seconds /= 2  # It changed at some point between them, and later changes were hidden.
        task.changes += 1
        if weekend:
            quiet, busy = _factors(source.weekend, source)
            source.weekend.changes += weekend * quiet / (weekend * quiet + (1 - weekend) * busy)
        source.young.changes += task.watched < WEEK
        source.changes += 1
    source.weekend.watched += weekend * seconds
    source.young.watched += seconds * (task.watched < WEEK)
    source.watched += seconds
    task.watched += seconds
    if source.changes > SOURCE_MEMORY:
        for record in (source, source.young, source.weekend):
            record.changes /= 2
            record.watched /= 2


def refresh_interval(policy: Policy, task: TaskTrust, source: SourceStats, window: float) -> float:
    """Seconds from the latest reading to the next, never more than the window."""
    if not policy.adaptive_refresh or task.one_shot:
        return window
    usual = min(window / 2, policy.refresh_seconds)  # This is the wait at the assumed rate of change.
    share = sqrt(policy.change_rate / DAY / change_rate(policy, task, source))
    # The wait runs down more slowly on the days when the source changes less.
    left, waited = usual * max(SHORTEST, share), 0.0
    quiet, busy = _factors(source.weekend, source)
    while waited < window:
        since_saturday = (task.seen + waited - FIRST_SATURDAY) % WEEK
        end, pace = (WEEKEND, sqrt(quiet)) if since_saturday < WEEKEND else (WEEK, sqrt(busy))
        span = max(1.0, end - since_saturday)
        if left <= span * pace:
            return min(window, max(usual * SHORTEST, waited + left / pace))
        left, waited = left - span * pace, waited + span
    return window


def is_weekend(now: float) -> bool:
    """Whether a Unix time falls on a Saturday or Sunday in UTC."""
    return (now - FIRST_SATURDAY) % WEEK < WEEKEND


def _source_rate(policy: Policy, source: SourceStats) -> float:
    return (source.changes + 1) / (source.watched + DAY / policy.change_rate)


def _factors(part: Tally, source: SourceStats) -> tuple[float, float]:
    """The rate of change in a part of the watched time, and in the rest, as multiples of the mean."""
    expected = source.changes * part.watched / source.watched if source.watched else 0.0
    return (
        (part.changes + PATTERN_PRIOR) / (expected + PATTERN_PRIOR),
        (source.changes - part.changes + PATTERN_PRIOR) / (source.changes - expected + PATTERN_PRIOR),
    )


def _weekend_seconds(now: float) -> float:
    """The weekend time that has passed since the first Saturday."""
    weeks, rest = divmod(now - FIRST_SATURDAY, WEEK)
    return weeks * WEEKEND + min(rest, WEEKEND)
