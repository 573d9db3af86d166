"""The trust rules: which answers to admit, what they say about a device, and when to look again.

Nothing here does I/O, reads a clock or draws a random number, so a broker and the simulator run the same
code. Start with `admission.decide`.
"""

from jobcache.trust.admission import decide, reopen
from jobcache.trust.assignment import canary_chance, is_known, may_carry_validators, may_take, task_classes
from jobcache.trust.decisions import Consequence, Decision, ScoreChange
from jobcache.trust.freshness import change_rate, refresh_interval
from jobcache.trust.policy import Policy
from jobcache.trust.records import (
    Calibration,
    Cohort,
    Device,
    Family,
    Fleet,
    Ledger,
    Round,
    Scope,
    Scores,
    SourceStats,
    TaskTrust,
    Version,
    Vote,
)
from jobcache.trust.standing import (
    census,
    cohort_closed,
    is_trusted,
    may_vote,
    new_device,
    reinstate,
    scores_in,
    version_of,
)

__all__ = [
    "Calibration",
    "Cohort",
    "Consequence",
    "Decision",
    "Device",
    "Family",
    "Fleet",
    "Ledger",
    "Policy",
    "Round",
    "Scope",
    "ScoreChange",
    "Scores",
    "SourceStats",
    "TaskTrust",
    "Version",
    "Vote",
    "canary_chance",
    "census",
    "change_rate",
    "cohort_closed",
    "decide",
    "is_known",
    "is_trusted",
    "may_carry_validators",
    "may_take",
    "may_vote",
    "new_device",
    "refresh_interval",
    "reinstate",
    "reopen",
    "scores_in",
    "task_classes",
    "version_of",
]
