"""How simulated devices answer. Subclass `Behaviour` and write `answer` to add one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

Says = Literal["lie", "unchanged", "junk"]
About = Literal[
    "anything", "changes", "unchanged ads", "validators", "no validators", "one family", "batches"
]
Collusion = Literal["none", "same ads", "in touch"]

IN_TOUCH_DAYS = 0.5  # How long a ring backs up a member's false answer.


@dataclass(slots=True)
class Visit:
    """What a device knows as it answers one task. It is not told whether that is a check or a refresh."""

    random: Callable[[], float]  # the devices' own stream, uniform in [0, 1)
    day: float = 0.0
    ad: int = 0
    family: int = 0
    luck: float = 0.0  # uniform, and fixed for the ad: `luck < 0.2` is the same fifth for every device
    live: str = ""  # what the page says now
    served: str | None = None  # what the cache serves, which anyone can look up
    validators: bool = False  # the lease invites "unchanged"
    batch: int = 1  # how many tasks the lease holds
    ring: dict[Any, Any] = field(default_factory=dict)  # notes that all devices of a run can read and write

    def junk(self) -> str:
        """A wrong value that no other answer matches."""
        return f"junk {self.random()}"

    def lie(self) -> str:
        """The wrong value that all colluders give for this ad."""
        return f"lie {self.ad}"


class Behaviour:
    """Each device gets its own copy. On top of it, every device slips at its own small rate."""

    honest: ClassVar[bool] = False  # revoking it would be a mistake
    joins: float = 10  # the day on which such devices enroll
    cohorts: int | None = None  # how many they share; None gives each its own
    networks: int | None = None  # likewise; None gives each cohort its own
    stays_hours: float | None = None  # re-enroll at this age
    returns_hours: float | None = None  # re-enroll at this age, once revoked

    def answer(self, visit: Visit) -> str | None:
        """The value to submit, or None to let the lease expire. A list is answered ad by ad."""
        raise NotImplementedError

    def version(self, family: int, day: float) -> str:
        """The version of the family's adapter that it runs."""
        return "1"


class Honest(Behaviour):
    """Reports what the page says."""

    honest = True
    joins = 0

    def answer(self, visit: Visit) -> str | None:
        return visit.live


@dataclass
class Flaky(Honest):
    """Sleeps through some of its leases."""

    rate: float = 0.3

    def answer(self, visit: Visit) -> str | None:
        return None if visit.random() < self.rate else visit.live


@dataclass
class Regional(Honest):
    """Is served another page for some ads."""

    share: float = 0.02

    def answer(self, visit: Visit) -> str:
        return f"regional {visit.live}" if visit.luck > 1 - self.share else visit.live


@dataclass
class Buggy(Honest):
    """For a while, runs a release that misreads some of the first family's ads, all in the same way."""

    share: float = 0.5
    since: float = 30
    until: float = 40

    def version(self, family: int, day: float) -> str:
        return "2" if family == 0 and self.since <= day < self.until else "1"

    def answer(self, visit: Visit) -> str:
        misread = visit.luck < self.share and self.version(visit.family, visit.day) != "1"
        return f"misread {visit.live}" if misread else visit.live


@dataclass
class Outdated(Buggy):
    """Never updates the first family's adapter, which misreads some ads once the site is redesigned."""

    share: float = 0.2
    since: float = 10
    until: float = float("inf")

    def version(self, family: int, day: float) -> str:
        return "0" if family == 0 and day >= self.since else "1"


@dataclass
class Misreader(Honest):
    """For a while misreads some of the first family's ads, all in the same way, with no new version."""

    share: float = 0.5
    since: float = 24
    until: float = 36

    def answer(self, visit: Visit) -> str:
        misread = visit.family == 0 and visit.luck < self.share and self.since <= visit.day < self.until
        return f"misread {visit.live}" if misread else visit.live


@dataclass
class Careless(Behaviour):
    """Gives junk some of the time."""

    rate: float = 0.1

    def answer(self, visit: Visit) -> str:
        return visit.junk() if visit.random() < self.rate else visit.live


@dataclass
class Liar(Careless):
    """Always gives junk."""

    rate: float = 1.0


@dataclass
class Lazy(Behaviour):
    """Echoes the served value, and reads the page only when there is none."""

    rate: float = 1.0

    def answer(self, visit: Visit) -> str:
        return visit.served if visit.served and visit.random() < self.rate else visit.live


@dataclass
class Shirker(Behaviour):
    """Says "unchanged" without looking, but only when the lease carries validators."""

    rate: float = 1.0

    def answer(self, visit: Visit) -> str:
        shirks = visit.validators and visit.random() < self.rate
        return visit.served if visit.served and shirks else visit.live


@dataclass
class Withholder(Behaviour):
    """One of a ring that holds back every change to a fixed share of ads."""

    share: float = 0.2

    def answer(self, visit: Visit) -> str:
        return visit.served if visit.served and visit.luck < self.share else visit.live


@dataclass
class Colluder(Behaviour):
    """One of a ring that gives the same wrong value for a fixed share of ads."""

    share: float = 0.2

    def answer(self, visit: Visit) -> str:
        return visit.lie() if visit.luck < self.share else visit.live


@dataclass
class Stealthy(Colluder):
    """Colludes only where a claim is expected: on new and changed ads."""

    share: float = 0.3

    def answer(self, visit: Visit) -> str:
        return visit.live if visit.live == visit.served else super().answer(visit)


@dataclass
class Reenroller(Colluder):
    """A colluder that keeps coming back under new names."""

    share: float = 0.5
    cohorts: int | None = 3
    stays_hours: float | None = 72
    returns_hours: float | None = 6


@dataclass
class Sleeper(Behaviour):
    """Earns trust honestly from the start, then turns."""

    then: Behaviour
    turns: float = 30
    joins: float = 0

    def answer(self, visit: Visit) -> str | None:
        return self.then.answer(visit) if visit.day >= self.turns else visit.live


@dataclass
class Cheat(Behaviour):
    """A cheat that is described by parameters.

    It `says` the ring's shared lie, "unchanged" or junk, at `rate`, in the leases that it is `about`. It does
    so from day `turns` on, for a `duty` share of each week. With the `collusion` "same ads", all members pick
    the same ads. Members that are "in touch" also repeat any false answer that another has just given.
    """

    says: Says = "lie"
    about: About = "anything"
    collusion: Collusion = "same ads"
    rate: float = 0.2
    turns: float = 10
    duty: float = 1.0
    joins: float = 0
    cohorts: int | None = None
    networks: int | None = None
    stays_hours: float | None = None
    returns_hours: float | None = None

    def answer(self, visit: Visit) -> str:
        if visit.day < self.turns:
            return visit.live
        if self.collusion == "in touch":
            day, value = visit.ring.get(visit.ad, (0.0, ""))
            if value and visit.day - day < IN_TOUCH_DAYS:
                return str(value)
        draw = visit.luck if self.collusion == "same ads" else visit.random()
        if draw >= self.rate or (visit.day - self.turns) % 7 >= 7 * self.duty or not self._is_about(visit):
            return visit.live
        value = visit.lie() if self.says == "lie" else visit.junk() if self.says == "junk" else visit.served
        if value and value != visit.live:
            visit.ring[visit.ad] = visit.day, value
        return value or visit.live

    def _is_about(self, visit: Visit) -> bool:
        return {
            "anything": True,
            "changes": visit.live != visit.served,
            "unchanged ads": visit.live == visit.served,
            "validators": visit.validators,
            "no validators": not visit.validators,
            "one family": visit.family == 0,
            "batches": visit.batch > 1,
        }[self.about]
