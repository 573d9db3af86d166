"""The trust rules: which answers to admit, what they say about a device, and when to look again.

The broker never computes an answer, so all that it knows comes from comparing devices. A vote lives like
this:

1. A task falls due, and `assignment` says which devices may take it. Those with the longest clean records
   get the first call on work that could be faked unseen.
2. A device's answer is a vote, and the votes on one open question are a round. `admission.decide` weighs
   them by their devices' scores. "Unchanged" from a device with a good record is admitted alone. Any other
   value waits, while the old one is served, until a device of another cohort (another owner) agrees.
3. Once the round is decided, `scoring` moves the scores of those who voted, and revokes a device that is
   far likelier bad than honest. Losses that come from a new adapter version are charged to the version, and
   `faults` recognizes those that many devices share in one family.
4. `freshness` learns how often the ad changes, and says when the task is due again.

Nothing here does I/O, reads a clock or draws a random number, so a broker and the simulator run the same
code. `records` has what the rules remember, and `Policy` the numbers that an operator may change.
"""

from jobcache.trust.admission import decide, expect_change, reopen
from jobcache.trust.assignment import (
    canary_chance,
    hides_check,
    is_known,
    may_carry_validators,
    may_refresh,
    may_skip,
    may_take,
    may_work,
    task_classes,
)
from jobcache.trust.decisions import Consequence, Decision, ScoreChange
from jobcache.trust.faults import is_kept_off, kept_off
from jobcache.trust.freshness import change_rate, refresh_interval
from jobcache.trust.policy import Policy
from jobcache.trust.records import (
    Calibration,
    Cohort,
    Device,
    Family,
    Fault,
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
    CENSUS_SIZE,
    census,
    cohort_closed,
    is_proven,
    is_trusted,
    may_vote,
    new_device,
    patience,
    reinstate,
    scores_in,
    version_of,
)

__all__ = [
    "CENSUS_SIZE",
    "Calibration",
    "Cohort",
    "Consequence",
    "Decision",
    "Device",
    "Family",
    "Fault",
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
    "expect_change",
    "hides_check",
    "is_kept_off",
    "is_known",
    "is_proven",
    "is_trusted",
    "kept_off",
    "may_carry_validators",
    "may_refresh",
    "may_skip",
    "may_take",
    "may_vote",
    "may_work",
    "new_device",
    "patience",
    "refresh_interval",
    "reinstate",
    "reopen",
    "scores_in",
    "task_classes",
    "version_of",
]
