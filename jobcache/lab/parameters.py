"""A notebook's parameters, checked. papermill itself only warns of a misspelled one."""

import difflib
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, time
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from jobcache.contract import BadInput


def refuse_unknown(given: Iterable[str], known: Iterable[str]) -> None:
    """Raise BadInput for the first unknown parameter, and suggest the nearest known one."""
    known = list(known)
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1)
            hint = f"Did you mean `{close[0]}`?" if close else f"They are: {', '.join(known) or 'none'}."
            raise BadInput(f"`{name}` is not a parameter of this notebook. {hint}")


class Parameters(BaseModel):
    """Subclass this with one field for each name in the notebook's `parameters` cell."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    @classmethod
    def of(cls, namespace: Mapping[str, Any]) -> Self:
        """Check the values in a notebook's `globals()`."""
        for cell in namespace.get("In", ()):
            if cell.startswith("# Parameters\n"):  # the cell that papermill adds
                names = re.findall(r"(?m)^(\w+) = ", cell)
                refuse_unknown((n for n in names if not n.startswith("PAPERMILL_")), cls.model_fields)
        return cls.checked({name: namespace[name] for name in cls.model_fields if name in namespace})

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems = (
                " ".join([*(f"`{part}`:" for part in e["loc"][:1]), e["msg"].removeprefix("Value error, ")])
                for e in error.errors()
            )
            raise BadInput(f"Bad parameter. {'; '.join(problems)}") from None


def parse_as_of(given: object) -> datetime | None:
    """A time without an offset is in UTC, and a date alone means the end of that day."""
    if not (text := str(given or "").strip()):
        return None
    from jobcache.tabular import spellings  # It is slow to load, and most runs give no time.

    day, *clock = re.split(r"(?i)(?:T|,? )(?=\d\d?:)", text, maxsplit=1)
    try:
        hour = re.sub(r"^(\d:)", r"0\1", clock[0].upper().removesuffix("UTC").strip()) if clock else ""
        moment = datetime.combine(spellings.dates([day])[0], time.fromisoformat(hour) if hour else time.max)
    except spellings.Unreadable as error:
        raise ValueError(f"{text!r} {error}") from None
    except ValueError:
        raise ValueError(f"{text!r} is not a time. Write it like 2027-01-31T06:00.") from None
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
