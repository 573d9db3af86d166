"""The worlds that a fleet is tried in. Their parameters are invented, not measured."""

import json
from collections.abc import Mapping
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from jobcache.contract import BadInput, Model
from jobcache.contract.validation import validate
from jobcache.lab.simulator.model.behaviours import (
    Behaviour,
    Buggy,
    Careless,
    Colluder,
    Flaky,
    Lazy,
    Liar,
    Misreader,
    Outdated,
    Reenroller,
    Regional,
    Shirker,
    Sleeper,
    Stealthy,
    Withholder,
)
from jobcache.lab.simulator.model.catalogue import behaviour_as_json, behaviour_of

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]


class Scenario(Model):
    """A world of ads, and the fleet that reads it."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    name: str = "custom"
    mix: tuple[tuple[Share, Behaviour], ...] = ()  # shares of the fleet; the rest is honest
    days: int = Field(60, ge=1, le=3650)
    warm_up: Share = 1 / 6  # the share of the run that metrics leave out

    ads: int = Field(4000, ge=1, le=5_000_000)
    ads_per_source: int = Field(40, ge=1)
    families: int = Field(5, ge=1, le=100)
    window_hours: int = Field(48, ge=1)  # the freshness window; for one-shot tasks, how long each is kept
    adaptive: bool = False  # let the policy refresh sooner than the window; otherwise the schedule is fixed
    change_rate: float = Field(0.03, ge=0, le=24)  # per ad and day, on average
    change_spread: float = Field(0, ge=0, le=4)  # σ of the sources' lognormal rates
    young_rate: float = Field(1, ge=1, le=100)  # times the rate, in an ad's first five days
    weekend_rate: float = Field(1, ge=0, le=100)  # times the rate at weekends; day 0 is a Thursday
    boards: bool = False  # a source's ads arrive together, and one request reads them all, in one lease
    lists: Share = 0  # the share of sources whose list gives each ad a fingerprint
    ad_days: Positive = 29  # an ad's mean life, which ends at its next refresh: 1 in 15 of them
    closures: bool = False  # an ad's end is a change, which must be admitted before it is replaced
    one_shot: bool = False

    devices: int = Field(300, ge=1, le=100_000)
    vouched: int = Field(0, ge=0)  # how many of the honest devices the operator vouches for
    online_hours: Positive = 6
    offline_hours: float = Field(12, ge=0)
    device_days: Positive = 45  # until it is replaced by another of its kind
    error_rate: Share = 0.004  # the median device's slips; lognormal, σ 0.8
    shared_cohorts: Share = 0.3
    leases_per_hour: Positive | None = None  # for the smallest device, while online; None is unlimited

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if sum(share for share, _ in self.mix) > 1 + 1e-9:
            raise ValueError("the shares in `mix` add up to more than 1")
        if self.warm_up == 1:
            raise ValueError("`warm_up` leaves nothing to measure")
        if self.one_shot and self.lists:
            raise ValueError("one-shot tasks have no `lists`")
        return self

    def but(self, /, **settings: object) -> Self:
        """A checked copy with some settings changed."""
        return validate(type(self), dict(self) | settings, "the scenario")

    @property
    def cheats(self) -> float:
        """The share of the devices that is not honest."""
        return sum(share for share, kind in self.mix if not kind.honest)

    def with_cheats(self, share: float) -> Self:
        """A copy in which this share of the devices cheats, in the same proportions as here."""
        if not self.cheats:
            raise BadInput(f"Nobody cheats in the scenario {self.name}, so their share can't be set.")
        mix = [(part if kind.honest else part / self.cheats * share, kind) for part, kind in self.mix]
        return self.but(mix=mix, name=f"{self.name} at {share:.0%}")

    def as_json(self) -> dict[str, Any]:
        """Every setting, in the form that `scenario_of` reads."""
        mix = [{"devices": share} | behaviour_as_json(kind) for share, kind in self.mix]
        return self.model_dump(mode="json", exclude={"mix"}) | {"mix": mix}


type AnyScenario = str | PathLike[str] | Scenario | Mapping[str, Any]

_SLEEPER, _SYBIL = Sleeper(Careless(0.5)), Reenroller()
_MIXED = (
    *((0.03, bad) for bad in (Liar(), Lazy(), Careless(), _SLEEPER, Colluder(), _SYBIL)),
    (0.4, Buggy()),
)

# These differ only in who is in the fleet.
ATTACKS: dict[str, tuple[tuple[float, Behaviour], ...]] = {
    "clean": (),
    "junk": ((0.1, Liar()),),
    "lazy": ((0.1, Lazy()),),
    "occasional": ((0.1, Careless()),),
    "sleeper": ((0.1, _SLEEPER),),
    "collude": ((0.15, Colluder()),),
    "sybil": ((0.15, _SYBIL),),
    "sybil-free": ((0.15, Reenroller(cohorts=None)),),
    "buggy": ((0.4, Buggy()),),
    "mixed": _MIXED,
    "stealth": ((0.15, Stealthy()),),
    "patient": ((0.15, Sleeper(Stealthy(0.05))),),
    "turncoat": ((0.15, Sleeper(Colluder(0.5))),),
    "regional": ((0.25, Regional()),),
    "echo": ((0.1, Sleeper(Lazy(0.5))),),
    "shirk": ((0.1, Shirker()),),
    "withhold": ((0.2, Sleeper(Withholder(), turns=10)),),
    "fault": ((1 / 3, Misreader()),),
}
_VARIED: dict[str, object] = {"change_spread": 1.5, "adaptive": True, "window_hours": 168}
_RHYTHMS = {"young_rate": 4, "weekend_rate": 0.1}
_OTHERS: dict[str, dict[str, object]] = {
    "churn": {"mix": ((0.3, Flaky()), (0.1, Outdated())), "closures": True},
    "noisy": {"error_rate": 0.02},
    "limited": {"mix": _MIXED, "leases_per_hour": 0.3},
    "cold-start": {"devices": 3, "ads": 200, "warm_up": 0, "shared_cohorts": 0},
    "varied": _VARIED,
    "rhythms": _VARIED | _RHYTHMS,
    "lists": _VARIED | _RHYTHMS | {"lists": 0.7},
    "one-shot": {"mix": ((0.1, _SLEEPER),), "one_shot": True, "ads": 60_000, "window_hours": 720},
}
SCENARIOS = {name: Scenario(name=name, mix=mix) for name, mix in ATTACKS.items()} | {
    name: Scenario(name=name).but(**settings) for name, settings in _OTHERS.items()
}


def scenario_of(scenario: AnyScenario) -> Scenario:
    """The scenario that a name, a JSON file or a mapping of settings describes.

    In a mapping or a file, `like` names a scenario to start from, and each entry of `mix` is an object
    such as `{"devices": 0.2, "behaviour": "Colluder", "share": 0.1}`.
    """
    if isinstance(scenario, Scenario):
        return scenario
    if isinstance(scenario, Mapping):
        settings = dict(scenario)
        if isinstance(settings.get("mix"), list | tuple):
            settings["mix"] = [_part_of_mix(part) for part in settings["mix"]]
        return scenario_of(str(settings.pop("like", "clean"))).but(**{"name": "custom"} | settings)
    name = str(scenario).strip().lower().replace("_", "-")
    if name.endswith(".json"):
        return scenario_of({"name": Path(scenario).stem} | _read_settings(Path(scenario)))
    if name not in SCENARIOS:
        choices = get_close_matches(name, SCENARIOS, n=1) or SCENARIOS
        raise BadInput(f"There is no scenario {scenario!r}. Try {', '.join(choices)}.")
    return SCENARIOS[name]


def _part_of_mix(part: object) -> object:
    if not isinstance(part, Mapping):
        return part
    settings = dict(part)
    if "devices" not in settings:
        raise BadInput("Each entry of `mix` needs `devices`, the share of the fleet that behaves so.")
    return settings.pop("devices"), behaviour_of(settings)


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"Can't read {path} as a JSON scenario file: {error}") from None
    if not isinstance(settings, dict):
        raise BadInput(f"{path} must hold one JSON object, of a scenario's settings.")
    return settings
