"""The built-in behaviours by name, so that a scenario can be a JSON file or a notebook's parameter."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from functools import cache
from math import isinf
from typing import Any, get_type_hints

from pydantic import ConfigDict, create_model

from jobcache.contract import BadInput
from jobcache.contract.validation import validate
from jobcache.lab.simulator.model import behaviours
from jobcache.lab.simulator.model.behaviours import Behaviour

BEHAVIOURS: dict[str, type[Behaviour]] = {
    name: kind
    for name, kind in vars(behaviours).items()
    if isinstance(kind, type) and issubclass(kind, Behaviour) and kind is not Behaviour
}
_SHARES = ("share", "rate", "duty")


def behaviour_of(settings: object) -> Behaviour:
    """The behaviour that a mapping such as `{"behaviour": "Lazy", "rate": 0.5}` describes."""
    if not isinstance(settings, Mapping):
        raise BadInput(f'A behaviour is an object such as {{"behaviour": "Lazy"}}, not {settings!r:.60}.')
    given = dict(settings)
    name = str(given.pop("behaviour", "")).strip().capitalize()
    if name not in BEHAVIOURS:
        choices = get_close_matches(name, BEHAVIOURS, n=1) or BEHAVIOURS
        raise BadInput(f"There is no built-in behaviour {name!r}. Try {', '.join(choices)}.")
    if "then" in given:
        given["then"] = behaviour_of(given["then"])
    checked = dict(validate(_model(name), given, f"the behaviour {name}"))
    for key in _SHARES:
        if not 0 <= checked.get(key, 0) <= 1:
            raise BadInput(f"In the behaviour {name}: `{key}` must be from 0 to 1, not {checked[key]}.")
    behaviour = BEHAVIOURS[name](**{key: checked[key] for key in _own_settings(BEHAVIOURS[name])})
    vars(behaviour).update({key: checked[key] for key in given})
    return behaviour


def behaviour_as_json(behaviour: Behaviour) -> dict[str, Any]:
    """The form that `behaviour_of` reads. A class of one's own is only named."""
    kind = type(behaviour)
    if BEHAVIOURS.get(kind.__name__) is not kind:
        return {"behaviour": f"{kind.__module__}.{kind.__qualname__}", "settings": repr(vars(behaviour))}
    return {"behaviour": kind.__name__} | {
        name: behaviour_as_json(value) if isinstance(value, Behaviour) else value
        for name, value in vars(behaviour).items()
        if not (isinstance(value, float) and isinf(value))  # JSON has no infinity, and it is only a default.
    }


def _own_settings(kind: type[Behaviour]) -> list[str]:
    return [field.name for field in fields(kind)] if is_dataclass(kind) else []


@cache
def _model(name: str) -> Any:
    """A pydantic model of a behaviour's own settings, and of those that every behaviour has."""
    kind = BEHAVIOURS[name]
    hints: dict[str, Any] = {
        key: (hint, getattr(kind, key, ...)) for key, hint in get_type_hints(kind).items() if key != "honest"
    }
    return create_model(name, __config__=ConfigDict(extra="forbid", arbitrary_types_allowed=True), **hints)
