"""What the broker and the devices must agree on to enrich and group ads."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

import msgspec
from pydantic import Field, JsonValue, StringConstraints, ValidationError

from jobcache.contract.base import Model
from jobcache.contract.errors import BadInput
from jobcache.contract.observation import ModelPack
from jobcache.contract.validation import describe_problem, validate

type PackName = Literal["multilingual", "english"]

# Raise one when its answers change: devices that answer differently must not vote against each other.
VERSIONS = {"annotate": "2", "match": "1", "embed": "1", "extract": "1"}
CHUNKING_VERSION = "paragraphs-1"
VECTOR_FORMAT = "<f2"  # of stored vectors, for numpy

# What a language model is asked for, and the fields that each answer may fill.
EXTRACTED = {
    "locality": ("locality",),
    "salary": ("salary", "salary_min", "salary_max", "salary_currency", "salary_period"),
    "remote": ("remote",),
    "employment_type": ("employment_type",),
}

BLOCK_SIZE = 8  # the latest ads that a blocking key remembers
MAX_CANDIDATES = 10  # An ad is scored against at most this many others.
MAX_SPEAKERS = 8  # So many ads stand for a role when a new ad is compared with it.
# An ad is compared with this many of the latest ads in other languages, of its employer and town.
MAX_TRANSLATIONS = 50
MAX_SETTINGS_BYTES = 100_000
MAX_SKILLS = 200  # of one ad
MAX_PLACES = 20  # of one ad
MAX_OWN_SKILLS = 20_000  # in a user's vocabulary

type _Spelling = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\x00]*$")
]
type OwnSkills = Annotated[
    dict[Annotated[_Spelling, Field(min_length=1)], Annotated[list[_Spelling], Field(max_length=50)]],
    Field(max_length=MAX_OWN_SKILLS),
]


class Facets(msgspec.Struct, gc=False, omit_defaults=True):
    """What annotating finds in an ad. Each is a column of a store's ads, and of `annotate_ads`."""

    isco_code: str | None = None  # the ISCO-08 unit group
    occupation: str | None = None  # its English name
    isco_confidence: float | None = None
    role_family: str | None = None
    seniority: str | None = None
    skills: list[str] = []
    experience_years: float | None = None
    education: str | None = None
    salary_year_min: float | None = None  # in the ad's own currency
    salary_year_max: float | None = None
    salary_implausible: bool = False  # pay is stated, but left out of the two above
    region_code: str | None = None  # ISO 3166-2, of the first place
    region_codes: list[str] = []
    places: list[str] = []
    latitude: float | None = None
    longitude: float | None = None


def _pack(name: str, model_id: str, commit: str) -> ModelPack:
    return ModelPack(
        id=f"{name}-1",
        model_id=f"sentence-transformers/{model_id}",
        model_version=commit,
        tokenizer_version=commit,
        chunking_version=CHUNKING_VERSION,
        quantization="fp32",
        dimensions=384,
        normalization="l2",
    )


PACKS: dict[PackName, ModelPack] = {
    "multilingual": _pack(
        "multilingual", "paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "english": _pack("english", "all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
}


class Grouping(Model):
    """How ads are joined into roles. Saved as JSON, it is the file that `collect` and `group` load."""

    format: Literal[1] = 1
    threshold: float = Field(default=0.5, gt=0, le=1)  # the score at which two ads are one role
    across_places: bool = False  # whether one text in several cities is one role
    translations: bool = False  # join them by multilingual embeddings, which needs the `models` extra
    tuned_on: dict[str, JsonValue] = Field(default_factory=dict)  # where the threshold came from

    @property
    def rules(self) -> dict[str, JsonValue]:
        """The members that decide anything."""
        return self.model_dump(exclude={"tuned_on"})

    @classmethod
    def load(cls, source: Self | str | os.PathLike[str] | None) -> Self:
        """Read a file that `save` wrote. A Grouping is returned as it is, and None gives the defaults."""
        if source is None or isinstance(source, cls):
            return source or cls()
        path = Path(str(source)).expanduser()
        if not path.is_file() or path.stat().st_size > MAX_SETTINGS_BYTES:
            raise BadInput(f"{path} is not a file of grouping settings: it is absent or too large.")
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            problems = "; ".join(map(describe_problem, error.errors()))
            raise BadInput(f"{path} is not a file of grouping settings. {problems}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).expanduser().write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class EnrichmentSettings(Model):
    """What a store asks of its devices beyond annotating and matching, which are cheap and always on."""

    grouping: Grouping = Field(default_factory=Grouping)
    pack: PackName | None = None  # embed every ad with it
    extract: bool = False  # ask language models for what the parsers left unknown
    skills: OwnSkills = Field(default_factory=dict)  # to find beside the shipped ones, with other spellings


def checked_skills(skills: object) -> OwnSkills:
    """A user's skills and their spellings, or an error that says what is wrong with them."""
    return validate(EnrichmentSettings, {"skills": skills}, "your skills").skills


def shortlist[Ad](blocks: dict[int, list[Ad]], ad: Ad, keys: Iterable[int]) -> list[Ad]:
    """Enter an ad under its blocking keys, and return the earlier ads that share most of them.

    Blocks and the list are both bounded, so an ad costs the same however many are like it.
    """
    met: list[Ad] = []
    for key in keys:
        others = [other for other in blocks.get(key, ()) if other != ad]
        met += reversed(others)
        blocks[key] = [*others[1 - BLOCK_SIZE :], ad]
    return [other for other, _ in Counter(met).most_common(MAX_CANDIDATES)] if met else []


def speakers_of[Ad](variants: Mapping[Ad, int]) -> list[Ad]:
    """The few ads that stand for a role, given each one's variant: one of each variant, then others."""
    one_of_each = {variant: ad for ad, variant in variants.items()}.values()
    return list(dict.fromkeys([*one_of_each, *variants]))[:MAX_SPEAKERS]
