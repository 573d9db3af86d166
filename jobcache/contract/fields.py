"""The field table: each field's type, normalizer and comparison. Schemas, frames and docs derive from it."""

import difflib
import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from jobcache.contract.base import printable
from jobcache.contract.errors import BadInput
from jobcache.contract.hashes import canonical_json
from jobcache.contract.urls import normalize_url

REMOTE = ("onsite", "hybrid", "remote")
SALARY_PERIODS = ("hour", "day", "week", "month", "year")
EMPLOYMENT_TYPES = (
    "apprenticeship", "contract", "full_time", "internship", "other", "part_time", "temporary", "volunteer",
)  # fmt: skip

MAX_LINE_LENGTH = 2_000
MAX_TEXT_LENGTH = 200_000
MAX_RAW_BYTES = 2_048

type Normalizer = Callable[[Any], Any]


@dataclass(frozen=True, slots=True)
class FieldSpec:
    """One row of the field table."""

    type: Literal["text", "number", "date", "list", "json"]
    normalize: Normalizer  # raises ValueError, and changes nothing when run twice
    about: str
    # "ad": never inherited. "language": inherited from a role in the same language. "role": always.
    inherits: Literal["ad", "language", "role"] = "role"
    # "day": a date counted from the fetch time may be a day off. "never": it differs between honest devices.
    compare: Literal["exact", "day", "never"] = "exact"
    choices: tuple[str, ...] = ()


def _text(value: Any, limit: int = MAX_TEXT_LENGTH) -> str:
    if not isinstance(value, str):
        raise ValueError(f"expected text, got {type(value).__name__}")
    text = printable(value)
    text = (text if text.isascii() else unicodedata.normalize("NFC", text)).strip()
    if not text:
        raise ValueError("the text is blank; leave the field out, or use an empty cell")
    if len(text) > limit:
        raise ValueError(f"the text is longer than {limit:,} characters")
    return text


def _line(value: Any) -> str:
    is_plain = (
        type(value) is str and len(value) <= MAX_LINE_LENGTH and value.isascii() and value.isprintable()
    )
    if is_plain and (words := value.split()):
        return " ".join(words)
    return " ".join(_text(value, MAX_LINE_LENGTH).split())


def _url(value: Any) -> str:
    return normalize_url(_text(value))


def _iso_code(letters: str, case: Callable[[str], str], example: str) -> Normalizer:
    pattern = re.compile(f"[A-Za-z]{{{letters}}}")

    def normalize(value: Any) -> str:
        if not pattern.fullmatch(code := _line(value)):
            raise ValueError(f"{code[:40]!r} is not an ISO code like {example!r}")
        return case(code)

    return normalize


_language_code = _iso_code("2,3", str.lower, "de")


def _language(value: Any) -> Any:
    return _language_code(_line(value).replace("_", "-").partition("-")[0])


def _one_of(choices: tuple[str, ...]) -> Normalizer:
    def normalize(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"{str(value)[:40]!r} is not one of {', '.join(choices)}")
        return value

    return normalize


def _choice(choices: tuple[str, ...], about: str) -> FieldSpec:
    return FieldSpec("text", _one_of(choices), about, choices=choices)


_employment_type = _one_of(EMPLOYMENT_TYPES)


def _employment_types(value: Any) -> list[str]:
    if not isinstance(value, list | tuple | set | frozenset) or not value:
        raise ValueError("expected a list such as ['full_time']")
    return sorted({_employment_type(item) for item in value})


def _amount(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError(f"expected a number, got {type(value).__name__}")
    if not 0.01 <= value < 1e13:
        raise ValueError("pay must be a positive amount; leave out a zero")
    amount = round(value, 2)
    return math.floor(amount) if amount == math.floor(amount) else amount


_ISO_DATE = re.compile(r"[12]\d{3}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)?)?", re.ASCII)


def _date(value: Any) -> str:
    if not _ISO_DATE.fullmatch(text := _line(value)):
        raise ValueError(f"{text[:40]!r} is not an ISO 8601 date like '2027-01-31'")
    datetime.fromisoformat(text)
    return text.replace("+00:00", "Z")


def _raw(value: Any) -> Any:
    document = canonical_json(value)
    if len(document) > MAX_RAW_BYTES:
        raise ValueError(f"raw is capped at {MAX_RAW_BYTES:,} bytes of JSON")
    if value is None or b"\\u0000" in document:
        raise ValueError("raw can't be null or hold NUL")
    return value


FIELDS: dict[str, FieldSpec] = {
    "title": FieldSpec("text", _line, "The job title.", "language"),
    "organization": FieldSpec("text", _line, "The employer's name."),
    "organization_url": FieldSpec("text", _url, "The employer's own site."),
    "description": FieldSpec("text", _text, "The ad's body as plain text.", "language"),
    "description_html": FieldSpec("text", _text, "The ad's body alone, as sanitized HTML.", "language"),
    "location": FieldSpec("text", _line, "The places, as the ad writes them, joined by '; '.", "language"),
    "locality": FieldSpec("text", _line, "The town, in the ad's spelling.", "language"),
    "region": FieldSpec("text", _line, "The state, province or canton.", "language"),
    "country_code": FieldSpec("text", _iso_code("2", str.upper, "DE"), "ISO 3166-1 alpha-2."),
    "remote": _choice(REMOTE, "Where the work is done."),
    "employment_type": FieldSpec("list", _employment_types, "A sorted list.", choices=EMPLOYMENT_TYPES),
    "language": FieldSpec("text", _language, "ISO 639: the primary subtag, in lower case.", "ad"),
    "industry": FieldSpec("text", _line, "The employer's industry.", "language"),
    "department": FieldSpec("text", _line, "The employer's own name for the team or unit.", "language"),
    "level": FieldSpec("text", _line, "The seniority, where the source states it, in its words.", "language"),
    "salary": FieldSpec("text", _line, "The pay, as the ad writes it.", "language"),
    "salary_min": FieldSpec("number", _amount, "The lowest pay. One figure is both lowest and highest."),
    "salary_max": FieldSpec("number", _amount, "The highest pay."),
    "salary_currency": FieldSpec("text", _iso_code("3", str.upper, "EUR"), "ISO 4217."),
    "salary_period": _choice(SALARY_PERIODS, "What the pay is for."),
    "workload": FieldSpec("text", _line, "Hours or a share, such as '32-40 h/week' or '80-100%'."),
    "source": FieldSpec("text", _line, "The source family, such as 'lever', or the site's host.", "ad"),
    "source_id": FieldSpec("text", _line, "The source's own id for the ad.", "ad"),
    "source_ref": FieldSpec("text", _line, "The employer's requisition id.", "ad"),
    "url": FieldSpec("text", _url, "The ad's normalized URL.", "ad"),
    "resolved_url": FieldSpec("text", _url, "Where the URL led, after redirects.", "ad"),
    "canonical_url": FieldSpec("text", _url, "The URL that the page calls its own.", "ad"),
    "apply_url": FieldSpec("text", _url, "Where to apply, if the source names a page for that.", "ad"),
    "posted_at": FieldSpec("date", _date, "When it was published, as precise as the source.", "ad", "day"),
    "valid_through": FieldSpec("date", _date, "The closing date.", "ad", "day"),
    "raw": FieldSpec("json", _raw, "Up to 2 KiB of the source's own keys.", "ad", "never"),
}

# Names that authors reach for, and that spelling alone would not suggest.
_LIKELY_MEANT = {
    "city": "locality",
    "company": "organization",
    "company_name": "organization",
    "currency": "salary_currency",
    "date_posted": "posted_at",
    "deadline": "valid_through",
    "employer": "organization",
    "id": "source_id",
    "job_type": "employment_type",
    "name": "title",
    "places": "location",
    "seniority": "level",
    "state": "region",
    "team": "department",
}


def field_spec(name: str) -> FieldSpec:
    """The table's row for a field, or an error that suggests the right name."""
    if name in FIELDS:
        return FIELDS[name]
    close = _LIKELY_MEANT.get(name) or "".join(difflib.get_close_matches(name[:50], FIELDS, 1))
    hint = f"did you mean `{close}`?" if close else f"the fields are {', '.join(FIELDS)}"
    raise BadInput(f"`{name[:50]}` is not a field; {hint}")
