"""What an Observation carries beside its fields: evidence, objects, chunks, annotations and vectors."""

from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from jobcache.contract.base import Code, Count, Line, Model, Name, Sha256, Url

type Method = Literal["api", "feed", "sitemap", "json-ld", "html"]
METHODS: tuple[Method, ...] = ("api", "feed", "sitemap", "json-ld", "html")  # the most structured first
HeaderValue = Annotated[str, StringConstraints(pattern=r"^[\x20-\x7e]+$", max_length=500)]


type StoreKind = Literal["b2", "r2", "s3", "minio", "garage", "other-s3", "folder"]


class Ranged(Model):
    """Something that may point at the characters `start:end` of a text."""

    start: Count | None = None
    end: Count | None = None

    @model_validator(mode="after")
    def _range_is_whole(self) -> Self:
        if (self.start is None) != (self.end is None) or (self.start or 0) > (self.end or 0):
            raise ValueError("a range needs both start and end, in that order")
        return self


class EvidenceRef(Ranged):
    """Where a value came from."""

    id: Name
    kind: Literal[
        "source-url", "content-hash", "observation-hash", "text-range", "html", "json", "screenshot",
        "object", "chunk",
    ]  # fmt: skip
    url: Url | None = None
    hash: Sha256 | None = None
    method: Method | None = None
    locator: Line | None = None  # a JSON path, a CSS selector, or the field that a range counts in
    quote: Line | None = None
    ref_id: Name | None = None  # the object or chunk that this stands for
    etag: HeaderValue | None = None
    last_modified: HeaderValue | None = None


class ObjectRef(Model):
    """A blob in S3-compatible storage, or in the folder that `collect` keeps. Never a local path."""

    id: Name
    store: StoreKind
    kind: Literal["html", "json", "screenshot", "text", "observation", "embedding-vector", "blob"]
    key: Annotated[str, StringConstraints(pattern=r"^[\w-]+([./][\w-]+)*$", max_length=500)]
    hash: Sha256
    size: Count
    content_type: HeaderValue | None = None
    url: Url | None = None  # the address that was asked for
    resolved_url: Url | None = None  # where that led, if it was redirected
    posted_hash: Sha256 | None = None  # of the request's body, if it was a POST
    status: int | None = Field(default=None, ge=100, le=599)  # of the response, if it was not 200


class ChunkRef(Ranged):
    """A stable segment of a field's text."""

    id: Name
    text_hash: Sha256
    chunking_version: Name
    field: Code | None = None
    text: str | None = Field(default=None, max_length=20_000)


class Annotation(Model):
    """Enrichment output, such as skills, seniority, a place or blocking keys."""

    kind: Code
    value: JsonValue = None
    evidence_ref_ids: list[Name] | None = Field(default=None, max_length=20)


class ModelPack(Model):
    """All that must be equal for two vectors to be comparable."""

    id: Name
    model_id: Name
    model_version: Name
    tokenizer_version: Name
    chunking_version: Name
    quantization: Name
    dimensions: int = Field(gt=0, le=8192)
    normalization: Literal["l2", "none"]


class Embedding(Model):
    """A vector for a stable text or chunk, inline or in an object."""

    pack: ModelPack
    text_hash: Sha256
    chunk_id: Name | None = None
    vector: list[float] | None = None
    object_id: Name | None = None

    @model_validator(mode="after")
    def _vector_fits_pack(self) -> Self:
        if self.vector is None and self.object_id is None:
            raise ValueError("an embedding needs a vector, or an object that holds it")
        if self.vector is not None and len(self.vector) != self.pack.dimensions:
            raise ValueError(f"the vector has {len(self.vector)} numbers, not {self.pack.dimensions}")
        return self
