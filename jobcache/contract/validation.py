"""Checking what users and other programs send, with one wording for what is wrong."""

from difflib import get_close_matches

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from jobcache.contract.errors import BadInput

_MOST_PROBLEMS = 10_000


def validate[M: BaseModel](model: type[M], settings: object, origin: str) -> M:
    """Check settings that a user wrote, and refuse a wrong key or value by its name.

    The message quotes wrong values. For input that may be huge or secret, use `first_problem`.
    """
    try:
        return model.model_validate(settings)
    except ValidationError as error:
        faults = (_fault(problem, list(model.model_fields)) for problem in error.errors())
        raise BadInput(f"In {origin}: {'; '.join(faults)}") from None


def first_problem(error: ValidationError) -> str:
    """Where a message went wrong, and how. It never repeats the input, which may be huge or secret."""
    if error.error_count() > _MOST_PROBLEMS:  # listing them all would take a kilobyte each
        return f"The document has {error.error_count():,} problems."
    return describe_problem(error.errors(include_url=False, include_input=False, include_context=False)[0])


def describe_problem(problem: ErrorDetails) -> str:
    """One of pydantic's errors, as its place and its cause. It never repeats the input."""
    cause = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))[:200] or 'The document'}: {cause[:500]}"


def _fault(problem: ErrorDetails, names: list[str]) -> str:
    message: str = problem["msg"].removeprefix("Value error, ")
    if not problem["loc"]:
        return message
    key = ".".join(part for part in problem["loc"] if isinstance(part, str))
    if problem["type"] != "extra_forbidden":
        return f"`{key}` can't be {problem['input']!r:.60}: {message[0].lower()}{message[1:]}"
    if close := get_close_matches(key.lower(), names, n=1):
        return f"`{key}` is not a setting (did you mean `{close[0]}`?)"
    return f"`{key}` is not a setting (they are: {', '.join(names)})"
