"""What the rules say about a vote, in numbers and in words."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from jobcache.trust.records import Trait, Vote

REASONS = {
    "confident": "admitted on {votes}: the risk of {risk:.2g} is within the threshold of {threshold:g}",
    "vouched": "admitted on the word of a vouched device",
    "best": "admitted as the best value after {votes}, at a risk of {risk:.2g}: no more could be had",
    "provisional": "admitted on two readings by one trusted device, as no other came",
    "doubt": "waiting for another device: after {votes} the risk of {risk:.2g} is above {threshold:g}",
    "no_verifier": "waiting after {votes}: no independent device came; enroll another or vouch for this one",
    "probation": "waiting after {votes}: no other version came to compare; promote this one if it is right",
    "ignored": "not counted: the device is revoked, has lost this task class, or runs a barred version",
}


class ScoreChange(Struct, gc=False):
    """One step of a device's trace."""

    device: str
    scope: str
    trait: Trait
    before: float
    after: float
    overall: float  # The same trait across all scopes, afterwards.
    cause: str
    at: float
    ref: str  # Names the vote that earned it.


class Consequence(Struct, gc=False):
    """Something that the records already show, and that the caller may have to act on.

    revoke        refuse the device from now on
    lose_class    `detail` is the task class
    recheck       call `reopen` on each task whose `alone` is this device, and lease it again
    reread        lease again each task that this device was the last to call unchanged
    keep_off      tell the operator that the device is kept off the family in `detail`
    close_cohort  enroll no more devices in it
    bar_version   the subject is the family, and `detail` the version
    """

    kind: Literal["revoke", "lose_class", "recheck", "reread", "keep_off", "close_cohort", "bar_version"]
    subject: str
    reason: str
    detail: str = ""


class Decision(Struct, gc=False):
    """What became of a round once a vote was counted."""

    code: str  # A key of REASONS.
    admitted: bool
    value: str | None  # The admitted value, or else the one that leads.
    risk: float
    threshold: float
    votes: Sequence[Vote]  # All that were weighed.
    changed: bool = False  # The task has a new value.
    audit: bool = False  # It was admitted, but its round stays open for a check.
    score_changes: Sequence[ScoreChange] = ()
    consequences: Sequence[Consequence] = ()

    @property
    def reason(self) -> str:
        """The decision as a sentence."""
        count, agreeing = len(self.votes), sum(vote.value == self.value for vote in self.votes)
        votes = "1 vote" if count == 1 else f"{agreeing} of {count} votes"
        words = REASONS[self.code].format(votes=votes, risk=self.risk, threshold=self.threshold)
        return words + ("; chosen for an audit" if self.audit else "")
