"""What the rules remember. Plain data: a broker loads it, calls the rules, and writes it back.

No record refers back to another, so the garbage collector need not track a million of them. They are stored
as JSON under these names, so a new field needs a default.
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
    key: str = ""  # The four parts, joined into one text.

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
    """A device's scores and standing."""

    id: str
    cohort: str
    overall: Scores
    scopes: dict[str, Scores] = {}  # By Scope.key.
    vouched: bool = False  # Its lone vote is admitted.
    gateway: bool = False  # It is the identity that all workspaces share: never scored, never enough alone.
    revoked: bool = False
    network: str = ""  # A tag that devices at neighbouring addresses share, if the broker knows one.
    # What its right answers would have earned it below the floor, had there been none.
    spare: Scores = field(default_factory=lambda: Scores(0.0, 0.0, 0.0))
    # Each is "trait scope", where a lost vote or its history left it worse than a newcomer.
    penalized_scopes: list[str] = field(default_factory=list, name="blots")
    streak: int = 0  # New values that it has had right in a row, up to `proven_after`.
    noticed: int = 0  # Changes that it has seen as a verifier. Hiding one takes it below zero.
    unreported: float = 0.0  # Changes that its refreshes were expected to find, and did not.
    lost_at: dict[str, float] = {}  # When it last lost a vote, by family.
    lost_classes: list[str] = []
    breached_at: float | None = None  # When it last worked against its own resource policy.
    bad_readings: list[float] = []  # The times of readings whose lost votes would have had it revoked.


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
    erring: dict[str, float] = {}  # The part of those errors that each of the worst few cohorts made.


class Fault(Struct, gc=False):
    """A device that has lost votes in one family, and in no other."""

    cohort: str
    since: float
    until: float  # When its pause ends or, if it has none, when it last lost.
    shared: bool = False  # Other cohorts keep losing there too, so its losses are not scored.
    repeated: bool = False  # It has lost in more than one reading.


class Family(Struct, gc=False):
    """What is known of one adapter or enricher."""

    versions: dict[str, Version] = {}
    calibrations: dict[str, Calibration] = {}  # By task class.
    faults: dict[str, Fault] = {}  # By device.


class LostReading(Struct, gc=False):
    """A device's lost votes from one reading of one source."""

    device: str
    at: float
    uncapped: float  # The score that they would have led to, had each counted in full.


class Tally(Struct, gc=False, array_like=True):
    """A part of the time for which a source was watched, and the changes that fell in it."""

    changes: float = 0.0
    watched: float = 0.0


class SourceStats(Struct, gc=False):
    """How often one source's answers change, and are wrong, for one task class."""

    changes: float = 0.0
    watched: float = 0.0  # Seconds, summed over its ads.
    young: Tally = field(default_factory=Tally)  # Ads in their first week.
    weekend: Tally = field(default_factory=Tally)
    calibration: Calibration = field(default_factory=Calibration)
    lost_readings: list[LostReading] = field(default_factory=list, name="mishaps")  # The latest few.


class Vote(Struct, gc=False):
    """One device's answer to one task."""

    device: str
    scope: Scope
    value: str  # A digest. "Unchanged" is a vote for the current one.
    at: float  # By the broker's clock.
    breach: bool = False  # The device reported working against its resource policy.
    canary: bool = False
    ref: str = ""  # The caller's name for this vote, which is passed on to score changes.
    spare: Scores | None = None  # The device's `spare` when the vote began to wait.


class Round(Struct, gc=False):
    """The votes on one question that is still open."""

    votes: list[Vote]
    audit: bool = False  # Its first vote was admitted, and is being checked.
    opened: float = 0.0
    test: bool = False  # It is kept at first for a device that has yet to prove itself.


class TaskTrust(Struct, gc=False, omit_defaults=True):
    """The trust in one task's current answer."""

    one_shot: bool = False  # The right answer never changes.
    value: str | None = None
    risk: float = 0.0  # The chance that the value was wrong when last seen.
    seen: float = 0.0
    alone: str | None = None  # The unvouched device on whose word alone the value rests.
    unconfirmed: bool = False  # No reading has followed the round that wrote it, and nobody vouched for it.
    previous: str | None = None  # While it is unconfirmed, the value that it replaced.
    backers: list[str] = []  # While it is unconfirmed, the devices that voted for it.
    rival: str | None = None  # The value that last lost a round here.
    changes: float = 0.0
    watched: float = 0.0  # Seconds.
    round: Round | None = None
    choices: int | None = None  # How many answers are possible, if so few that wrong ones match by chance.


class Fleet(Struct, gc=False):
    """Who was active lately. With no cohorts, it is unknown."""

    cohorts: int = 0
    networks: int = 0
    trusted: int = 0  # Cohorts with a device that has a good record for new values.
    vetted: int = 0  # Cohorts with one that has passed tests of all three traits.
    proven: int = 0  # Cohorts with one whose clean record is among the longest.
    proven_from: int = 0  # The length of record that this takes.
    unproven: int = 0  # Devices with a shorter one.


class Ledger(Struct, gc=False):
    """The records that a batch needs: its device, those of its open rounds, their cohorts and families."""

    devices: dict[str, Device] = {}
    cohorts: dict[str, Cohort] = {}  # A missing one is new.
    families: dict[str, Family] = {}  # Likewise.
    fleet: Fleet = field(default_factory=Fleet)
