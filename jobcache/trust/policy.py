"""The settings of the trust rules, and the file that holds them."""

import json
import warnings
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from jobcache.contract import BadInput, Model, TaskClass
from jobcache.contract.validation import validate

HOUR = 3600.0
DAY = 24 * HOUR
MAX_FILE_BYTES = 100_000
# Settings that earlier policy files and stores hold, with the values at which the rules now fix them.
FIXED = {"discount": 0.5, "reading_limit": 3, "cohort_limit": 3, "bar_after": 8, "bar_share": 0.4}

Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Chance = Annotated[float, Field(gt=0, lt=1, strict=True)]
LogOdds = Annotated[float, Field(ge=-30, le=30, strict=True)]
Seconds = Annotated[float, Field(ge=0, strict=True)]
ClassName = Annotated[TaskClass, BeforeValidator(lambda name: str(name).strip().lower())]
Number = Annotated[int, Field(ge=1, le=1000, strict=True)]


class Policy(Model):
    """Every number that the rules use. Scores are log odds that a device is bad: lower is better."""

    format: Literal[1] = Field(1, description="Of the file.")
    provenance: dict[str, JsonValue] = Field({}, description="How it was chosen; never read by the rules.")

    threshold: Chance = Field(0.0017, description="Admit a value whose risk of being wrong is at most this.")
    one_shot_threshold: Chance = Field(0.01, description="The same, for tasks whose answer never changes.")
    max_votes: Number = Field(7, description="After so many, take the best value that two cohorts support.")
    audit_rate: Share = Field(0.05, description="Share of lone writes that a second device checks.")
    canary_rate: Share = Field(0.0, description="Extra leases whose answer is known, per ordinary lease.")
    test_rate: Share = Field(0.2, description="Share of sure changes that an unproven device checks.")
    bare_rate: Share = Field(0.25, description="Share of leases that carry no validators.")
    prefer_seconds: Seconds = Field(
        3 * HOUR, description="How long work is kept for the devices that suit it."
    )
    patience_seconds: Seconds = Field(
        6 * HOUR, description="When a round stops expecting another cohort. A third of it in a tiny fleet."
    )
    admit_alone: bool = Field(False, strict=True, description="Then believe any cohort that repeats itself.")

    start: LogOdds = Field(-3.0, description="A newcomer's scores.")
    floor: LogOdds = Field(-6.0, description="The best score, so that trust can't be banked.")
    vetted: LogOdds = Field(-4.0, description="At or below this, a device is a preferred verifier.")
    proven_after: Number = Field(40, description="A clean record of this length is always proven.")
    suspect: LogOdds = Field(2.0, description="Above this, cells that rest on it alone are leased again.")
    revoke: LogOdds = Field(7.0, description="Above this, it loses the task class or, overall, its place.")
    honest_error: float = Field(0.005, gt=0, le=0.3, strict=True, description="Least assumed slip rate.")
    leniency: float = Field(2.0, gt=0, le=3, strict=True, description="Times the usual rate that is honest.")
    bad_error: Chance = Field(0.14, description="How often a bad device errs beyond that.")
    reserved_classes: tuple[ClassName, ...] = Field(("match",), description="Kept for trusted devices.")

    change_rate: float = Field(0.03, gt=0, strict=True, description="Changes a day assumed of a new source.")
    refresh_seconds: float = Field(2 * DAY, gt=0, strict=True, description="The interval at that rate.")
    adaptive_refresh: bool = Field(True, strict=True, description="Refresh by the observed rate of change.")

    @model_validator(mode="before")
    @classmethod
    def _without_fixed_settings(cls, settings: object) -> object:
        if not isinstance(settings, dict):
            return settings
        for name, value in FIXED.items():
            if settings.get(name, value) != value:
                warnings.warn(f"`{name}` is no longer a setting of a policy: it is {value}.", stacklevel=2)
        return {name: value for name, value in settings.items() if name not in FIXED}

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for low, high in pairwise(("floor", "vetted", "start", "suspect", "revoke")):
            if getattr(self, low) >= getattr(self, high):
                raise ValueError(f"`{low}` must be below `{high}`")
        return self

    @property
    def missed_its_budget(self) -> bool:
        """Whether tuning wrote it although it was not shown to be within the error budget."""
        return self.provenance.get("within_budget") is False

    @classmethod
    def parse(cls, settings: object, origin: str = "the policy") -> Self:
        """Check a mapping of settings. A wrong key or value is refused by name."""
        return validate(cls, settings, origin)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a JSON policy file."""
        try:
            with Path(path).open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
            if len(data) > MAX_FILE_BYTES:
                raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
            settings = json.loads(data, object_pairs_hook=_without_repeats)
            if isinstance(settings, dict):
                settings = _without_repeats([(key.strip().lower(), value) for key, value in settings.items()])
        except (OSError, ValueError, RecursionError) as error:
            raise BadInput(f"Can't read {path} as a JSON policy file: {error}") from None
        return cls.parse(settings, str(path))

    def save(self, path: str | PathLike[str]) -> Path:
        """Write the policy file."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")
        return Path(path)

    def but(self, /, **settings: object) -> Self:
        """A checked copy with some settings changed."""
        return self.parse(self.model_dump() | settings)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in pairs:
        if key in settings:
            raise ValueError(f"`{key}` is set twice")
        settings[key] = value
    return settings
