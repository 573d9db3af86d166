"""How sources spell each field's value. A term that no table knows is left out, never guessed."""

import html
import re
from collections.abc import Callable
from typing import Any

from jobcache.kit.dates import parse_date
from jobcache.kit.place import country_code
from jobcache.kit.salary import currency_code, salary_period
from jobcache.kit.terms import employment_types, remote_mode

# html.unescape alone would read the "&reg" of "Tax&regulation" as an entity.
_ENTITY = re.compile(r"&#?\w{1,30};")


def read(name: str, value: Any) -> Any:
    """A source's value for a field, as the field table wants it. Raises ValueError or TypeError."""
    return _READERS[name](value) if name in _READERS else _line(value)


def _text(value: Any) -> str:
    if type(value) not in (str, int, float):
        raise TypeError(f"expected text, got {type(value).__name__}")
    return str(value)


def _line(value: Any) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), _text(value))


def _markup(value: Any) -> str:
    """HTML, which many sources escape once more than they should."""
    markup = _text(value)
    if markup.count("&lt;") <= markup.count("<"):
        return markup
    # `unescape` is slow on each entity, so the commonest go first.
    return html.unescape(markup.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"'))


def _amount(value: Any) -> float | None:
    return float(_text(value)) or None  # zero means that no pay is stated


def _date(value: Any) -> str | None:
    if (date := parse_date(value if type(value) in (int, float) else _text(value))) is None and value:
        raise ValueError(f"{value!r:.40} is not a date")
    return date


def _employment_types(value: Any) -> list[str] | None:
    return employment_types([_text(item) for item in value] if isinstance(value, list) else _text(value))


def _site(value: Any) -> str:
    address = _text(value).strip()
    return address if "://" in address else f"https://{address}"


_READERS: dict[str, Callable[[Any], Any]] = {
    "description": _text,
    "description_html": _markup,
    "organization_url": _site,
    "country_code": lambda value: country_code(_text(value)),
    "remote": lambda value: remote_mode(_text(value)),
    "employment_type": _employment_types,
    "salary_min": _amount,
    "salary_max": _amount,
    "salary_currency": lambda value: currency_code(_text(value)),
    "salary_period": lambda value: salary_period(_text(value)),
    "posted_at": _date,
    "valid_through": _date,
    "raw": lambda value: value,
}
