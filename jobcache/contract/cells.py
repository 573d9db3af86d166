"""Cells: what an Observation says about one field."""

from typing import Annotated, Literal

from pydantic import Field, JsonValue

from jobcache.contract.base import Line, Model, Name, Sha256, Timestamp


class ValueCell(Model):
    """The field has this value."""

    kind: Literal["value"] = "value"
    value: JsonValue
    value_hash: Sha256 | None = None


class UnknownCell(Model):
    """The adapter can't tell. It casts no vote and erases nothing."""

    kind: Literal["unknown"] = "unknown"
    reason: Line | None = None


class EmptyCell(Model):
    """The ad has no such value. This is a claim, and it stops inheritance."""

    kind: Literal["empty"] = "empty"
    reason: Line | None = None


class RedactedCell(Model):
    """The value is withheld. Like `empty`, it stops inheritance."""

    kind: Literal["redacted"] = "redacted"
    reason: Line | None = None
    policy_id: Name | None = None


Cell = Annotated[ValueCell | UnknownCell | EmptyCell | RedactedCell, Field(discriminator="kind")]


class ObservedField(Model):
    """One field's cell, and the evidence that it came from."""

    cell: Cell
    evidence_ref_ids: list[Name] | None = Field(default=None, max_length=20)
    # Set on a date that was counted from this moment ("3 days ago"), so that it is compared within a day.
    observed_at: Timestamp | None = None
