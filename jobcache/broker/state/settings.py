"""The operator's settings. They live in the store, so that every broker on it obeys the same ones."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from jobcache.contract import Model, host_of
from jobcache.contract.validation import validate
from jobcache.trust.policy import DAY


class Settings(Model):
    """How the broker schedules work, and how long it keeps things."""

    freshness_seconds: float = Field(default=2 * DAY, gt=0, description="The longest wait between readings.")
    lease_seconds: float = Field(default=300, ge=1, description="How long a device may hold a lease.")
    accept_language: str = Field(
        default="en",
        pattern=r"^[A-Za-z0-9,;=.* -]{1,100}$",
        description="The Accept-Language that leases fix.",
    )
    host_rates: dict[str, float] = Field(
        default_factory=dict,
        description="Requests a minute for the whole fleet, in place of an adapter's own.",
    )
    max_queue_depth: int = Field(default=100_000, ge=1, description="With more ads due, discovery waits.")
    monthly_request_units: float | None = Field(
        default=None, gt=0, description="The database's budget. On CockroachDB the default is 50 million."
    )
    rollback_days: float = Field(default=14, ge=0, description="How far back a rollback is sure to be exact.")
    retention_days: float = Field(default=30, gt=0, description="How long superseded votes and leases stay.")
    closed_ad_days: float | None = Field(
        default=None, gt=0, description="Delete ads closed for longer. By default they are kept."
    )
    history_days: float | None = Field(
        default=None, gt=0, description="Delete the change log's older entries. By default they are kept."
    )
    keep_responses: bool = Field(
        default=False, description="Whether `collect` keeps raw responses in a folder, for `reread`."
    )

    @field_validator("host_rates")
    @classmethod
    def _by_host(cls, rates: dict[str, float]) -> dict[str, float]:
        return {host_of(name if "://" in name else f"https://{name}"): rate for name, rate in rates.items()}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if min(self.retention_days, self.closed_ad_days or self.retention_days) <= self.rollback_days:
            raise ValueError("`retention_days` and `closed_ad_days` must outlast `rollback_days`")
        if any(rate <= 0 for rate in self.host_rates.values()):
            raise ValueError("each of `host_rates` must be above zero")
        return self

    def but(self, **changes: object) -> Self:
        """A checked copy with some settings changed."""
        return validate(type(self), self.model_dump() | changes, "the settings")
