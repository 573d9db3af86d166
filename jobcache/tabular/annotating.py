"""Find the facets of anyone's table of ads, with no store."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from jobcache.contract import BadInput
from jobcache.contract.enrichment import Facets, OwnSkills, checked_skills
from jobcache.enrich.coding import Coder, Evidence
from jobcache.kit.place import country_code, parse_place
from jobcache.kit.salary import currency_code, parse_salary, salary_in_text, salary_period
from jobcache.kit.terms import workload
from jobcache.tabular.columns import AD_COLUMNS, Column, name_key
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
_TYPES: dict[Any, Any] = {
    str | None: pl.String, float | None: pl.Float64, bool: pl.Boolean, list[str]: pl.List(pl.String),
}  # fmt: skip


def annotate_ads(
    frame: Table,
    *,
    skills: Skills | None = None,
    currency: str | None = None,
    rates: Mapping[str, float] | None = None,
    explain: bool = False,
) -> Any:
    """The same rows, with each ad's occupation, seniority, skills, requirements, yearly pay and regions.

    `frame` is a polars or pandas table, or a file. It needs a title, and is read for a description, an
    employer, places and pay where it has them. Pay that it has no figures for is read from the text.

    `skills` adds your own to the shipped ones: names, a mapping from names to other spellings, or a file
    with one skill and its spellings on each row. `currency` adds the yearly pay in that currency, by the
    European Central Bank's rates or by `rates`, which says what one unit of each currency is worth in it.
    `explain` adds the ad's words that each facet rests on.
    """
    if rates is not None and currency is None:
        raise BadInput("Name the `currency` that the rates are in.")
    coder = Coder.of(read_skills(skills) if skills is not None else None)
    if isinstance(frame, str | os.PathLike):
        frame = read_file(frame, COLUMNS)
    table = read_table(frame, COLUMNS).select(column.name for column in COLUMNS)
    facets, evidence, pay = [], [], []
    for ad in _ads(table):
        found, words = coder.facets(ad)
        facets.append(found)
        pay.append([ad[name] for name in _PAY])
        if explain:
            evidence.append(words)
    added = _frame(Facets, facets)
    if any(map(any, pay)) or currency or table.height == 0:
        added = added.hstack(pl.DataFrame(pay, _PAY, orient="row"))
    if explain:
        added = added.hstack(_frame(Evidence, evidence))
    annotated = with_columns(frame, added)
    return convert_pay(annotated, currency, rates) if currency else annotated


def _frame(shape: type[msgspec.Struct], rows: list[Any]) -> pl.DataFrame:
    """Polars builds lists many times faster from JSON than from Python's."""
    schema = {field.name: _TYPES[field.type] for field in msgspec.structs.fields(shape)}
    if not rows:
        return pl.DataFrame(schema=schema)
    return pl.read_ndjson(msgspec.json.Encoder().encode_lines(rows), schema=schema)


def _ads(table: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """The rows, with their values as a store would hold them."""
    for ad in table.iter_rows(named=True):
        ad["description"] = plain_text(ad["description"] or "")
        ad["language"] = ad["language"] and ad["language"][:2].lower()
        ad["country_code"] = country_code(ad["country_code"])
        ad["workload"] = workload(ad["workload"])
        country = ad["country_code"] or parse_place(ad["location"]).country_code
        ad["salary_currency"] = currency_code(ad["salary_currency"], country)
        ad["salary_period"] = salary_period(ad["salary_period"])
        if not (ad["salary_min"] or ad["salary_max"]):
            stated = parse_salary(ad["salary"], ad["language"], country)
            if stated := stated or salary_in_text(ad["description"], ad["language"], country):
                ad |= stated.fields()
        yield ad


def read_skills(skills: Skills) -> OwnSkills:
    """A user's skills, each with its other spellings, from a mapping, a list of names or a file."""
    if isinstance(skills, str | os.PathLike):
        text = text_of(checked_path(skills, MAX_SKILLS_FILE_BYTES))
        lines = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))
        separator = max(",;\t|", key=lines.count)
        rows = [
            cells for row in split_rows(lines, separator) if (cells := [c.strip() for c in row if c.strip()])
        ]
        header = next((at for at, row in enumerate(rows[:5]) if name_key(row[0]) in _SKILL_HEADINGS), -1)
        if not rows[header + 1 :]:
            raise BadInput(f"{skills} names no skill. Put one on each row, followed by its other spellings.")
        found: dict[str, list[str]] = {}
        for name, *others in rows[header + 1 :]:
            found.setdefault(name, []).extend(part for cell in others for part in re.split("[,;|]", cell))
        return checked_skills(found)
    if not isinstance(skills, Mapping):
        return checked_skills({name: [] for name in skills})
    return checked_skills({name: [more] if isinstance(more, str) else more for name, more in skills.items()})
