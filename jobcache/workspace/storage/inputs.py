"""Checking what people send, with errors that every surface can show."""

import copy
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from jobcache.contract import BadInput
from jobcache.contract.validation import describe_problem

MAX_TEXT_LENGTH = 200_000

Prose = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]


class NotFound(BadInput):
    """No such job, entry or device in this workspace."""


class Input(BaseModel):
    """A message that refuses unknown keys."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def checked[M: BaseModel](model: type[M], values: Any) -> M:
    """The values as this model, or BadInput that names the first wrong key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise refusal(error.errors()[0]) from None


def refusal(problem: ErrorDetails) -> BadInput:
    """A problem by its key alone, without the part of the request or the member of a union."""
    keys = [part for part in problem["loc"] if part not in ("body", "query", "path")]
    return BadInput(describe_problem({**problem, "loc": tuple(keys[:1])}))


def salvaged[M: BaseModel](model: type[M], values: Any) -> M | None:
    """Read from the document, where a peer's own client may have written anything. Bad keys are skipped."""
    if not isinstance(values, dict):
        return None
    try:
        return model.model_validate(values, extra="ignore")
    except ValidationError as error:
        kept = _without(values, [problem["loc"] for problem in error.errors()])
        return salvaged(model, kept) if kept != values else None


def _without(values: dict[str, Any], paths: list[tuple[Any, ...]]) -> dict[str, Any]:
    """Less the innermost key on each path, so that one bad value doesn't hide its neighbours."""
    kept = copy.deepcopy(values)
    for key, *inner in filter(None, paths):
        if isinstance(values.get(key), dict) and inner and inner[0] in values[key]:
            kept.get(key, {}).pop(inner[0], None)
        else:
            kept.pop(key, None)
    return kept
