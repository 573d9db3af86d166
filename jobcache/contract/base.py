"""The model base and the scalar types that every message shares."""

import re
from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

MAX_URL_LENGTH = 4096
MAX_HOST_LENGTH = 254

_CONTROL_BYTES = bytes({*range(32), 127} - set(b"\t\n\r"))
_HIGH_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_CONTROL_CODE = re.compile(
    r"\x1b\[[0-?]{0,40}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)"
    r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"
)


class Model(BaseModel):
    """A message: immutable, and closed to keys that the contract doesn't name."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def timestamp(moment: datetime) -> str:
    """Write a moment as an Observation holds it."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def printable(text: str) -> str:
    """Text without terminal escape codes, other control characters or half emoji. Tabs and line ends stay.

    >>> printable("Service \\x1b[31mPlanner\\x1b[0m\\x07")
    'Service Planner'
    """
    if len(text) < 200 and text.isprintable():
        return text
    encoded = text.encode(errors="ignore")  # bytes are searched ten times faster
    has_high_control = b"\xc2" in encoded and _HIGH_CONTROL.search(encoded)
    if len(encoded.translate(None, _CONTROL_BYTES)) == len(encoded) and not has_high_control:
        return text if text.isascii() else encoded.decode()
    return _CONTROL_CODE.sub(lambda code: "\n" if code[0].isspace() else "", encoded.decode())


def _real_moment(text: str) -> str:
    datetime.fromisoformat(text)
    return text


# Times stay text, so that a hash doesn't depend on how a language prints them.
Timestamp = Annotated[
    str,
    StringConstraints(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)$"),
    AfterValidator(_real_moment),
]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_.:/@+-]+$", max_length=200)]
Code = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=40)]
Line = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=2000)]
Url = Annotated[str, StringConstraints(pattern=r"^https?://[^\x00-\x20]+$", max_length=MAX_URL_LENGTH)]
Host = Annotated[str, StringConstraints(pattern=r"^[!-~]+$", max_length=MAX_HOST_LENGTH)]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, lt=2**53)]
