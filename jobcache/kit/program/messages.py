"""What an adapter's program may write to jobcache."""

from typing import Any, Self

from pydantic import JsonValue, model_validator

from jobcache.contract import Discovery, Model
from jobcache.contract.base import Code

PROTOCOL = 1


class Fetch(Model):
    """A request that the program asks the device to make."""

    url: str
    body: JsonValue = None  # JSON to POST
    headers: dict[str, str] | None = None
    follow_redirects: bool = True


class Field(Model):
    """A value, or the reason why there is none."""

    value: JsonValue = None
    evidence: str | None = None
    empty: str | None = None
    unknown: str | None = None
    redacted: str | None = None


class Failure(Model):
    """Why the program has no answer, as a TaskFailure would say it."""

    code: Code
    message: str


class Message(Model):
    """One line from the program."""

    fetch: Fetch | None = None
    spec: dict[str, Any] | None = None
    discovery: Discovery | None = None
    ad: dict[str, Field] | None = None
    passed: bool | None = None
    failure: Failure | None = None

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if sum(value is not None for _, value in self) != 1:
            raise ValueError(f"a message has exactly one of: {', '.join(type(self).model_fields)}")
        return self
