"""What the rules remember. Plain data: a broker loads it, calls the rules, and writes it back.

No record refers back to another, so the garbage collector need not track a million of them.
"""

from typing import Literal

from msgspec import Struct, field

type Trait = Literal["noise", "forgery", "laziness"]


class Scope(Struct, gc=False):
    """What trust is earned for. The family is an adapter's or enricher's id."""

    task_class: str
    family: str
    version: str
    runtime: str = "python"
    key: str = ""  # all four in one

    def __post_init__(self) -> None:
        self.key = f"{self.task_class} {self.family} {self.version} {self.runtime}"


class Scores(Struct, gc=False):
    """Log odds that a device invents changes, forges new values, or says "unchanged" without looking."""

    noise: float
    forgery: float
    laziness: float

    @property
    def worst(self) -> float:
        return max(self.noise, self.forgery, self.laziness)


class Device(Struct, gc=False):
    id: str
    cohort: str
    overall: Scores
    scopes: dict[str, Scores] = {}  # by Scope.key
    vouched: bool = False  # its lone vote is admitted
    gateway: bool = False  # the identity that all workspaces share: never scored, never enough alone
    revoked: bool = False
    spare: Scores = field(default_factory=lambda: Scores(0.0, 0.0, 0.0))  # what it earned below the floor
    # Each is "trait scope", where a lost vote or its history left it worse than a newcomer.
    penalized_scopes: list[str] = field(default_factory=list, name="blots")
    streak: int = 0  # new values that it has had right since it last had one wrong, up to `proven_after`
    lost_classes: list[str] = []
    breached_at: float | None = None  # when it last worked against its own resource policy
    bad_readings: list[float] = []  # when one alone would have had it revoked


class Cohort(Struct, gc=False):
    """Devices of one owner. They share one vote and one past."""

    revocations: int = 0


class Version(Struct, gc=False):
    """An adapter's or model's version, in one source family."""

    status: Literal["probation", "promoted", "barred"] = "probation"
    won: int = 0
    lost: int = 0


class Calibration(Struct, gc=False):
    """How often devices in good standing were wrong lately."""

    votes: float = 0.0
    errors: float = 0.0
    erring: dict[str, float] = {}  # the part of those errors that each of the worst few cohorts made


class Family(Struct, gc=False):
    versions: dict[str, Version] = {}
    calibrations: dict[str, Calibration] = {}  # by task class


class Mishap(Struct, gc=False):
    """A device's lost votes from one reading of one source."""

    device: str
    at: float
    uncapped: float  # the score that they would have led to, had each counted in full


class SourceStats(Struct, gc=False):
    """One source's habits, for one task class."""

    changes: float = 0.0
    watched: float = 0.0  # seconds, summed over its ads
    calibration: Calibration = field(default_factory=Calibration)
    mishaps: list[Mishap] = []  # the latest few


class Vote(Struct, gc=False):
    device: str
    scope: Scope
    value: str  # a digest; "unchanged" is a vote for the current one
    at: float  # by the broker's clock
    breach: bool = False  # it reported working against its resource policy
    canary: bool = False
    ref: str = ""  # the caller's name for this vote, passed on to score changes
    spare: Scores | None = None  # its device's, when the vote began to wait


class Round(Struct, gc=False):
    """The votes on one question that is still open."""

    votes: list[Vote]
    audit: bool = False  # its first vote was admitted, and is being checked
    opened: float = 0.0
    test: bool = False  # kept at first for a device that is untested for laziness


class TaskTrust(Struct, gc=False, omit_defaults=True):
    """The trust in one task's current answer."""

    one_shot: bool = False  # the right answer never changes
    value: str | None = None
    risk: float = 0.0  # the chance that the value was wrong when last seen
    seen: float = 0.0
    alone: str | None = None  # the unvouched device on whose word alone the value rests
    unconfirmed: bool = False  # no reading has followed the round that wrote it, and nobody vouched for it
    rival: str | None = None  # the value that last lost a round here
    changes: float = 0.0
    watched: float = 0.0  # seconds
    round: Round | None = None
    choices: int | None = None  # how many answers are possible, if so few that wrong ones match by chance


class Fleet(Struct, gc=False):
    """Who was active lately. With no cohorts, it is unknown."""

    cohorts: int = 0
    trusted: int = 0  # cohorts with a device that has a good record for new values
    vetted: int = 0  # cohorts with one that has passed tests of all three traits
    proven: int = 0  # cohorts with a vetted device that has a full streak
    untested: int = 0  # devices that have yet to show that they notice a change


class Ledger(Struct, gc=False):
    """The records that a batch needs: its device, those of its open rounds, their cohorts and families."""

    devices: dict[str, Device] = {}
    cohorts: dict[str, Cohort] = {}  # a missing one is new
    families: dict[str, Family] = {}  # likewise
    fleet: Fleet = field(default_factory=Fleet)
