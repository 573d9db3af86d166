"""What the broker and the devices must agree on to enrich and group ads."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, JsonValue, ValidationError

from jobcache.contract.attachments import ModelPack
from jobcache.contract.base import Model
from jobcache.contract.errors import BadInput

type PackName = Literal["multilingual", "english"]

# Raise one when its answers change: devices that answer differently must not vote against each other.
VERSIONS = {"annotate": "1", "match": "1", "embed": "1", "extract": "1"}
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
MAX_CANDIDATES = 10  # that one ad is scored against
MAX_SPEAKERS = 8  # the ads that speak for a role
MAX_TRANSLATIONS = (
    50  # the latest ads in other languages, of its employer and town, that an ad is compared with
)
MAX_SETTINGS_BYTES = 100_000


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
        if source is None or isinstance(source, cls):
            return source or cls()
        path = Path(str(source)).expanduser()
        if not path.is_file() or path.stat().st_size > MAX_SETTINGS_BYTES:
            raise BadInput(f"{path} is not a file of grouping settings: it is absent or too large.")
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            problems = "; ".join(": ".join([*map(str, e["loc"][:1]), e["msg"]]) for e in error.errors())
            raise BadInput(f"{path} is not a file of grouping settings. {problems}") from None

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).expanduser().write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


class EnrichmentSettings(Model):
    """What a store asks of its devices beyond annotating and matching, which are cheap and always on."""

    grouping: Grouping = Field(default_factory=Grouping)
    pack: PackName | None = None  # embed every ad with it
    extract: bool = False  # ask language models for what the parsers left unknown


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
