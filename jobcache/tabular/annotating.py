"""Find the facets of anyone's table of ads, with no store."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import batched
from typing import Any

import msgspec
import polars as pl

from jobcache.contract import BadInput
from jobcache.contract.enrichment import Facets, OwnSkills, checked_skills
from jobcache.enrich.coding import BATCH_SIZE, Coder, Evidence
from jobcache.kit.place import country_code, parse_place
from jobcache.kit.salary import currency_code, parse_salary, salary_in_text, salary_period
from jobcache.kit.terms import workload
from jobcache.tabular.columns import AD_COLUMNS, Column, find_columns, name_key
from jobcache.tabular.files import checked_path, split_rows, text_of
from jobcache.tabular.frames import plain_text, with_columns
from jobcache.tabular.pay import convert_pay
from jobcache.tabular.tables import Table, read_file, read_table

type Skills = Mapping[str, Iterable[str] | str] | Iterable[str] | str | os.PathLike[str]

MAX_SKILLS_FILE_BYTES = 5 * 2**20

_PAY = {
    "salary_min": pl.Float64,
    "salary_max": pl.Float64,
    "salary_currency": pl.String,
    "salary_period": pl.String,
}
_ALIASES = {
    "region": ("state", "province"),
    "country_code": ("country",),
    "salary_period": ("interval", "period", "pay period"),
    "workload": ("hours", "hours per week"),
    "level": ("job level",),
}
_READ = (
    "title",
    "description",
    "organization",
    "language",
    "location",
    "locality",
    "salary",
    *_PAY,
    *_ALIASES,
)
COLUMNS: list[Column] = [
    replace(column, required=column.name == "title", aliases=column.aliases + _ALIASES.get(column.name, ()))
    for column in map(AD_COLUMNS.__getitem__, dict.fromkeys(_READ))
]
_SKILL_HEADINGS = ("skill", "skills", "name", "label", "preferredlabel", "term")
_SPELLINGS_HEADING = re.compile("spell|alias|synonym|^alt|variant|other|keyword", re.IGNORECASE)
_TYPES: dict[Any, Any] = {
    str | None: pl.String, float | None: pl.Float64, bool: pl.Boolean, list[str]: pl.List(pl.String),
}  # fmt: skip
_FACETS, _EVIDENCE = (
    {field.name: _TYPES[field.type] for field in msgspec.structs.fields(shape)}
    for shape in (Facets, Evidence)
)


def annotate_ads(
    frame: Table,
    *,
    skills: Skills | None = None,
    currency: str | None = None,
    rates: Mapping[str, float] | None = None,
    pay_from_text: bool = False,
    explain: bool = False,
) -> Any:
    """The same rows, with each ad's occupation, seniority, skills, requirements, yearly pay and regions.

    `frame` is a polars or pandas table, or a file. It needs a title, and is read for a description, an
    employer, places and pay where it has them.

    `skills` adds your own to the shipped ones: names, a mapping from names to other spellings, or a file
    with one skill and its spellings on each row. `currency` adds the yearly pay in that currency, by the
    European Central Bank's rates or by `rates`, which says what one unit of each currency is worth in it.
    With `currency` or `pay_from_text`, an ad with no stated pay has its description searched for some.
    `explain` adds the ad's words that each facet rests on.
    """
    if rates is not None and currency is None:
        raise BadInput("Name the `currency` that the rates are in.")
    coder = Coder.of(read_skills(skills) if skills is not None else None)
    if isinstance(frame, str | os.PathLike):
        frame = read_file(frame, COLUMNS)
    headings = find_columns([*map(str, getattr(frame, "columns", ()))], COLUMNS)
    present = [column for column in COLUMNS if column.required or column.name in headings]
    table = read_table(frame, present)[[column.name for column in present]]
    facets, evidence = [], []
    pay: list[list[Any]] = []
    for ads in batched(_ads(table, pay_from_text or currency is not None), BATCH_SIZE, strict=False):
        pay += ([*map(ad.get, _PAY)] for ad in ads)
        for found, words in coder.facets_of(ads, explain):
            facets.append(found)
            evidence.append(words)
    added = _frame(_FACETS, [*map(msgspec.structs.asdict, facets)])
    if currency or pay_from_text or any(map(any, pay)):
        added = added.hstack(pl.DataFrame(pay, _PAY, orient="row"))
    if explain:
        added = added.hstack(_frame(_EVIDENCE, evidence))
    annotated = with_columns(frame, added)
    return convert_pay(annotated, currency, rates) if currency else annotated


def _frame(schema: dict[str, Any], rows: list[Any]) -> pl.DataFrame:
    """Polars builds lists many times faster from JSON than from Python's."""
    if not rows:
        return pl.DataFrame(schema=schema)
    return pl.read_ndjson(msgspec.json.Encoder().encode_lines(rows), schema=schema)


def _ads(table: pl.DataFrame, pay_from_text: bool) -> Iterator[dict[str, Any]]:
    """The rows, with their values as a store would hold them."""
    for ad in table.iter_rows(named=True):
        text = ad["description"] = plain_text(ad.get("description") or "")
        language = ad["language"] = (ad.get("language") or "")[:2].lower() or None
        country = ad["country_code"] = country_code(ad.get("country_code"))
        if pay_from_text or "salary" in ad or "salary_min" in ad or "salary_max" in ad:
            country = country or parse_place(ad.get("location")).country_code
            ad["workload"] = workload(ad.get("workload"))
            ad["salary_currency"] = currency_code(ad.get("salary_currency"), country)
            ad["salary_period"] = salary_period(ad.get("salary_period"))
            if not (ad.get("salary_min") or ad.get("salary_max")):
                stated = parse_salary(ad.get("salary"), language, country)
                stated = stated or (salary_in_text(text, language, country) if pay_from_text else None)
                ad |= stated.fields() if stated else {}
        yield ad


def read_skills(skills: Skills) -> OwnSkills:
    """A user's skills, each with its other spellings, from a mapping, a list of names or a file."""
    if isinstance(skills, str | os.PathLike):
        return checked_skills(_skills_in_file(skills))
    if not isinstance(skills, Mapping):
        return checked_skills({name: [] for name in skills})
    return checked_skills({name: [more] if isinstance(more, str) else more for name, more in skills.items()})


def _skills_in_file(path: str | os.PathLike[str]) -> dict[str, list[str]]:
    text = text_of(checked_path(path, MAX_SKILLS_FILE_BYTES))
    lines = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))
    separator = max(",;\t|", key=lines.count)
    rows = [[cell.strip() for cell in row] for row in split_rows(lines, separator) if "".join(row).strip()]
    for at, header in enumerate(rows[:5]):
        if names := [column for column, cell in enumerate(header) if name_key(cell) in _SKILL_HEADINGS]:
            rows = _name_and_spellings(header, names[0], rows[at + 1 :])
            break
    found: dict[str, list[str]] = {}
    for name, *others in filter(None, ([*filter(None, row)] for row in rows)):
        found.setdefault(name, []).extend(part for cell in others for part in re.split("[,;|\n]", cell))
    if not found:
        raise BadInput(f"{path} names no skill. Put one on each row, followed by its other spellings.")
    return found


def _name_and_spellings(header: list[str], name: int, rows: list[list[str]]) -> list[list[str]]:
    """Each row's name and spellings, less columns such as a category, whose words would match many ads."""
    named = {column: cell for column, cell in enumerate(header) if cell and column != name}
    unused = {column: cell for column, cell in named.items() if not _SPELLINGS_HEADING.search(cell)}
    if unused and unused == named:
        raise BadInput(
            f"In your skills, it is unclear what the column {min(unused.values())!r} holds. "
            "Call it 'spellings' if it has other spellings, or else remove it."
        )
    return [
        [row[name], *(cell for column, cell in enumerate(row) if column != name and column not in unused)]
        for row in rows
        if any(row[name : name + 1])
    ]
