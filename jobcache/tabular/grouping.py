"""Group anyone's table of ads, with no store."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, overload

import polars as pl

from jobcache.contract import BadInput, ids, normalize_url
from jobcache.contract.enrichment import PACKS, Grouping
from jobcache.enrich.encoder import load
from jobcache.enrich.grouping.clusters import Pair, candidate_pairs, cluster
from jobcache.enrich.grouping.model import Scorer
from jobcache.enrich.grouping.sketch import LINK_FIELDS, Sketch, sketch
from jobcache.enrich.grouping.translations import translated_pairs
from jobcache.kit.language import detect_language
from jobcache.kit.place import country_code
from jobcache.tabular.columns import AD_COLUMNS, Column
from jobcache.tabular.frames import plain_text, with_columns
from jobcache.tabular.tables import Table, read_file, read_table

type Scored = tuple[float, int, int]
type Settings = Grouping | str | os.PathLike[str] | None

_ALIASES = {
    "source": ("site", "board"),
    "source_ref": ("req id", "requisition"),
    "canonical_url": ("job url direct", "apply url", "direct url"),
    "region": ("state", "province"),
    "country_code": ("country",),
}
_REQUIRED = ("title", "organization", "description")
_OPTIONAL = ("location", "locality", "language", "posted_at", "url", "resolved_url", *_ALIASES)
COLUMNS: list[Column] = [
    replace(column, required=column.name in _REQUIRED, aliases=column.aliases + _ALIASES.get(column.name, ()))
    for column in map(AD_COLUMNS.__getitem__, _REQUIRED + _OPTIONAL)
]


@overload
def group_ads(
    frame: pl.DataFrame, settings: Settings = None, *, day_first: bool | None = None
) -> pl.DataFrame: ...
@overload
def group_ads(frame: Table, settings: Settings = None, *, day_first: bool | None = None) -> Any: ...
def group_ads(frame: Table, settings: Settings = None, *, day_first: bool | None = None) -> Any:
    """The same rows, with a `role_id` that ads for one job share.

    The table needs a title, an organization and a description. Places, dates, requisition ids and URLs
    are used where it has them. `settings` is a `Grouping`, or the file that one was saved to.
    """
    scorer = Scorer.of(Grouping.load(settings))
    if isinstance(frame, str | os.PathLike):
        frame = read_file(frame, COLUMNS)
    table = read_table(frame, COLUMNS, day_first=day_first)
    ads = sketches(_with_languages(table) if scorer.settings.translations else table)
    translations = _translations(table, ads, scorer) if scorer.settings.translations else []
    role_ids = _role_ids(table, ads, roles(ads, scorer, scored_pairs(ads, scorer), translations))
    return with_columns(frame, pl.DataFrame({"role_id": role_ids}, {"role_id": pl.String}))


def sketches(table: pl.DataFrame) -> list[Sketch]:
    """A sketch of each row of a table that `read_table` gave for `COLUMNS`."""
    return [sketch(ad) for ad in _ads(table)]


def scored_pairs(ads: Sequence[Sketch], scorer: Scorer) -> Iterator[Scored]:
    """Each pair worth scoring, as its score and its two positions."""
    return ((scorer.score(ads[a], ads[b]), a, b) for a, b in candidate_pairs(ads))


def roles(
    ads: Sequence[Sketch], scorer: Scorer, scored: Iterable[Scored], translations: Sequence[Pair] = ()
) -> list[int]:
    """A number for each ad, equal within a role."""
    matches = sorted((row for row in scored if row[0] >= scorer.settings.threshold), key=lambda row: -row[0])
    pairs = [*((a, b) for _, a, b in matches), *translations]
    return cluster(ads, pairs, lambda a, b: scorer.apart(ads[a], ads[b], scorer.score(ads[a], ads[b])))


def _ads(table: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """The rows, with their values as a store would hold them."""
    countries = {name: country_code(name) for name in table["country_code"].drop_nulls().unique()}
    site = pl.col("url").str.extract(r"//([^/]+)")
    columns = table.select(column.name for column in COLUMNS).with_columns(pl.col("source").fill_null(site))
    for ad in columns.iter_rows(named=True):
        ad["country_code"] = countries.get(ad["country_code"])
        ad["description"] = plain_text(ad["description"] or "")
        for name in LINK_FIELDS:
            ad[name] = _url(ad[name])
        yield ad


def _url(text: str | None) -> str | None:
    try:
        return normalize_url(text) if text else None
    except BadInput:
        return None  # a link is only a hint


def _with_languages(table: pl.DataFrame) -> pl.DataFrame:
    stated = table.select("language", "description").iter_rows()
    languages = [language or detect_language(text or "") for language, text in stated]
    return table.with_columns(language=pl.Series(languages, dtype=pl.String))


def _translations(table: pl.DataFrame, ads: list[Sketch], scorer: Scorer) -> list[Pair]:
    titles, descriptions = table["title"].fill_null(""), table["description"].fill_null("")
    encoder = load(PACKS["multilingual"])
    return translated_pairs(scorer, ads, lambda row: encoder.embed(titles[row], descriptions[row]))


def _role_ids(table: pl.DataFrame, ads: list[Sketch], numbers: list[int]) -> list[str]:
    """Name each role after its earliest ad, as a store does, so that later rows don't rename it."""
    urls = table["url"].to_list()
    names: dict[int, str] = {}
    taken: Counter[str] = Counter()
    for row in sorted(range(len(ads)), key=lambda row: (ads[row].day, ads[row].links, ads[row].text)):
        if numbers[row] not in names:
            ad = ads[row]
            seed = _url(urls[row]) or f"{ad.employer} {ad.variant} {ad.text.hex()}"
            names[numbers[row]] = ids.make_id("role_", f"{seed} {taken[seed]}" if taken[seed] else seed)
            taken[seed] += 1
    return [names[number] for number in numbers]
