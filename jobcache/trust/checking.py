"""One wording for a wrong setting, be it a policy's, a scenario's or the broker's."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from jobcache.contract import BadInput


def checked[M: BaseModel](model: type[M], settings: object, origin: str) -> M:
    """Check settings, and refuse a wrong key or value by its name."""
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        faults = (_fault(problem, list(model.model_fields)) for problem in error.errors())
        raise BadInput(f"In {origin}: {'; '.join(faults)}") from None


def _fault(problem: Any, names: list[str]) -> str:
    message: str = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] != "extra_forbidden":
        return f"`{key}` can't be {problem['input']!r:.60}: {message[0].lower()}{message[1:]}"
    if close := get_close_matches(key.lower(), names, n=1):
        return f"`{key}` is not a setting (did you mean `{close[0]}`?)"
    return f"`{key}` is not a setting (they are: {', '.join(names)})"
