"""How things go wrong.

JobcacheError        anything that a user can mend; commands print it without a traceback
├── BadInput         a URL, file or setting that can't be used (also a ValueError)
├── TaskFailure      one task can't be done; it crosses the dock as a TaskError
└── Refused          the broker turns a request down, for a named reason
"""

from pydantic import Field

from jobcache.contract.base import Code, Line, Model, printable

# The codes of a TaskError, and whether trying again can help.
RETRYABLE = {
    "closed": False,  # the source says that the ad is gone
    "not_ad": False,  # a list, an article or another page that is no ad
    "not_found": False,  # no such board
    "unlisted": False,  # only a list carries the ad, and this one, which is not whole, lacks it
    "bad_url": False,
    "robots": False,  # robots.txt bars us
    "blocked_address": False,  # not a public address
    "needs_token": False,
    "too_large": False,
    "not_recorded": False,  # a replay has no answer for this request
    "bad_field": False,  # one value was dropped; the rest of the ad stands
    "adapter_error": False,
    "missing_model": False,
    "bad_response": True,
    "challenge": True,
    "forbidden": True,
    "network": True,
    "rate_limited": True,
    "server_error": True,
    "timeout": True,
    "declined": True,  # the device's own limits or lists stopped the task
}


class TaskError(Model):
    """Why a task, or one field of it, failed."""

    code: Code
    message: Line
    retryable: bool
    retry_after_seconds: float | None = Field(default=None, ge=0)
    field: Code | None = None
    page_kind: Code | None = None  # what a page that is no ad is instead, such as "list" or "home"


class JobcacheError(Exception):
    """A failure whose message tells the user what to do."""


class BadInput(JobcacheError, ValueError):
    """A URL, file or setting that can't be used."""


class TaskFailure(JobcacheError):
    """Raised by an adapter or an Env when one task can't be done."""

    kind: str | None = None  # the TaskError's `page_kind`

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message, retry_after)
        self.code, self.message, self.retry_after = code, message, retry_after

    def __str__(self) -> str:
        return self.message

    @property
    def error(self) -> TaskError:
        """This failure as a message for the broker."""
        return TaskError(
            code=self.code,
            message=printable(self.message)[:2000],
            retryable=RETRYABLE.get(self.code, False),
            retry_after_seconds=self.retry_after,
            page_kind=self.kind,
        )


class Refused(JobcacheError):
    """The broker turned a whole request down. `reason` is stable, and can be counted."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason, self.message = reason, message

    def __str__(self) -> str:
        return f"{self.message} ({self.reason})"
