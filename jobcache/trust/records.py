"""What the rules remember. Plain data: a broker loads it, calls the rules, and writes it back."""

from dataclasses import dataclass, field
from typing import Literal

type Trait = Literal["noise", "forgery", "laziness"]


@dataclass(slots=True)
class Scope:
    """What trust is earned for. The family is an adapter's or enricher's id."""

    task_class: str
    family: str
    version: str
    runtime: str = "python"
    key: str = field(init=False, default="", repr=False)

    def __post_init__(self) -> None:
        self.key = f"{self.task_class} {self.family} {self.version} {self.runtime}"


@dataclass(slots=True)
class Scores:
    """Log odds that a device invents changes, forges new values, or says "unchanged" without looking."""

    noise: float
    forgery: float
    laziness: float

    @property
    def worst(self) -> float:
        return max(self.noise, self.forgery, self.laziness)


@dataclass(slots=True)
class Device:
    id: str
    cohort: str
    overall: Scores
    scopes: dict[str, Scores] = field(default_factory=dict)  # by Scope.key
    vouched: bool = False  # its lone vote is admitted
    gateway: bool = False  # the identity that all workspaces share: never scored, never enough alone
    revoked: bool = False
    lost_classes: list[str] = field(default_factory=list)
    breached_at: float | None = None  # when it last worked against its own resource policy
    bad_readings: list[float] = field(default_factory=list)  # when one alone would have had it revoked


@dataclass(slots=True)
class Cohort:
    """Devices of one owner. They share one vote and one past."""

    revocations: int = 0


@dataclass(slots=True)
class Version:
    """An adapter's or model's version, in one source family."""

    status: Literal["probation", "promoted", "barred"] = "probation"
    won: int = 0
    lost: int = 0


@dataclass(slots=True)
class Calibration:
    """How often devices in good standing were wrong lately."""

    votes: float = 0.0
    errors: float = 0.0
    erring: list[str] = field(default_factory=list)  # the cohorts of a family's latest mishaps


@dataclass(slots=True)
class Family:
    versions: dict[str, Version] = field(default_factory=dict)
    calibrations: dict[str, Calibration] = field(default_factory=dict)  # by task class


@dataclass(slots=True)
class Mishap:
    """A device's lost votes from one reading of one source."""

    device: str
    at: float
    uncapped: float  # the score that they would have led to, had each counted in full
    novelty: float = 1.0  # how far they say something about the source, and not just about this device


@dataclass(slots=True)
class Source:
    """One source's habits, for one task class."""

    changes: float = 0.0
    watched: float = 0.0  # seconds, summed over its ads
    calibration: Calibration = field(default_factory=Calibration)
    mishaps: list[Mishap] = field(default_factory=list)  # the latest few


@dataclass(slots=True)
class Vote:
    device: str
    scope: Scope
    value: str  # a digest; "unchanged" is a vote for the current one
    at: float  # by the broker's clock
    breach: bool = False  # it reported working against its resource policy
    canary: bool = False
    ref: str = ""  # the caller's name for this vote, passed on to score changes


@dataclass(slots=True)
class Round:
    """The votes on one question that is still open."""

    votes: list[Vote]
    audit: bool = False  # its first vote was admitted, and is being checked
    opened: float = 0.0
    test: bool = False  # kept at first for a device that is untested for laziness


@dataclass(slots=True)
class Cell:
    """The trust in one task's current answer."""

    one_shot: bool = False  # the right answer never changes
    value: str | None = None
    risk: float = 0.0  # the chance that the value was wrong when last seen
    seen: float = 0.0
    alone: str | None = None  # the unvouched device on whose word alone the value rests
    rival: str | None = None  # the value that last lost a round here
    changes: float = 0.0
    watched: float = 0.0  # seconds
    round: Round | None = None
    choices: int | None = None  # how many answers are possible, if so few that wrong ones match by chance


@dataclass(slots=True)
class Fleet:
    """Who was active lately. With no cohorts, it is unknown."""

    cohorts: int = 0
    trusted: int = 0  # cohorts with a device that has a good record for new values
    vetted: int = 0  # cohorts with one that has passed tests of all three traits
    untested: int = 0  # devices that have yet to show that they notice a change


@dataclass(slots=True)
class Ledger:
    """The records that a batch needs: its device, those of its open rounds, their cohorts and families."""

    devices: dict[str, Device] = field(default_factory=dict)
    cohorts: dict[str, Cohort] = field(default_factory=dict)  # a missing one is new
    families: dict[str, Family] = field(default_factory=dict)  # likewise
    fleet: Fleet = field(default_factory=Fleet)
