"""The Observation: what one device saw of one ad, with its cells, its evidence and its attachments."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, SerializeAsAny, StringConstraints, model_validator

from jobcache.contract.base import Code, Count, Line, Model, Name, Sha256, Timestamp, Url
from jobcache.contract.display import html_table
from jobcache.contract.errors import TaskError
from jobcache.contract.fields import FIELDS, field_spec
from jobcache.contract.hashes import json_hash, prepared, sha256, sorted_json
from jobcache.contract.version import SCHEMA_ID, SCHEMA_VERSION

type Answer = Literal["ad", "unchanged", "closed", "not_ad", "failed"]

type Method = Literal["api", "feed", "sitemap", "json-ld", "html"]
METHODS: tuple[Method, ...] = ("api", "feed", "sitemap", "json-ld", "html")  # the most structured first
HeaderValue = Annotated[str, StringConstraints(pattern=r"^[\x20-\x7e]+$", max_length=500)]
_Json = SerializeAsAny[JsonValue]  # pydantic would otherwise call Python to write each item

type StoreKind = Literal["b2", "r2", "s3", "minio", "garage", "other-s3", "folder"]
UNCHANGED = "unchanged"  # the annotation that stands for a 304
_OPTIONAL_LISTS = ("object_refs", "chunk_refs", "annotations", "search_chunks", "embeddings")
_FREE_FORM = ("annotations", "embeddings", "errors")


class ValueCell(Model):
    """The field has this value."""

    kind: Literal["value"] = "value"
    value: _Json
    value_hash: Sha256 | None = None


class UnknownCell(Model):
    """The adapter can't tell. It casts no vote and erases nothing."""

    kind: Literal["unknown"] = "unknown"
    reason: Line | None = None


class EmptyCell(Model):
    """The ad has no such value. This is a claim, and it stops inheritance."""

    kind: Literal["empty"] = "empty"
    reason: Line | None = None


class RedactedCell(Model):
    """The value is withheld. Like `empty`, it stops inheritance."""

    kind: Literal["redacted"] = "redacted"
    reason: Line | None = None
    policy_id: Name | None = None


Cell = Annotated[ValueCell | UnknownCell | EmptyCell | RedactedCell, Field(discriminator="kind")]


class ObservedField(Model):
    """One field's cell, and the evidence that it came from."""

    cell: Cell
    evidence_ref_ids: list[Name] | None = Field(default=None, max_length=20)
    # Set on a date that was counted from this moment ("3 days ago"), so that it is compared within a day.
    observed_at: Timestamp | None = None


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
    value: _Json = None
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


class ResourcePolicy(Model):
    """The device's limits and state while it worked. None means that it has no such sensor or limit."""

    on_battery: bool | None = None
    hot: bool | None = None
    metered: bool | None = None
    max_bytes: Count | None = None
    requests_per_minute: Count | None = None

    @property
    def violated(self) -> bool:
        """Whether the device worked in a state in which it should not have."""
        return bool(self.on_battery or self.hot or self.metered)


class Observation(Model):
    """What one device saw of one ad, at one time."""

    schema_id: Literal["cv.jobcache"] = SCHEMA_ID
    schema_version: Literal["v0"] = SCHEMA_VERSION
    task_id: Name
    lease_id: Name | None = None
    ad_id: Annotated[str, StringConstraints(pattern=r"^ad_[a-z2-7]{16}$")]
    device_id: Name
    session_id: Name
    app_version: Name
    device_runtime_version: Name
    adapter_id: Name
    adapter_version: Name
    status: Literal["success", "partial", "failed"]
    fetched_at: Timestamp
    observed_at: Timestamp | None = None
    url: Url
    resolved_url: Url
    url_hash: Sha256
    content_hash: Sha256
    observation_hash: Sha256
    timing_ms: Count
    bytes_read: Count
    resource_policy: ResourcePolicy
    fields: dict[str, ObservedField] = Field(json_schema_extra={"propertyNames": {"enum": [*FIELDS]}})
    evidence_refs: list[EvidenceRef] = Field(max_length=200)
    object_refs: list[ObjectRef] | None = Field(default=None, max_length=20)
    chunk_refs: list[ChunkRef] | None = Field(default=None, max_length=500)
    annotations: list[Annotation] | None = Field(default=None, max_length=100)
    search_chunks: list[ChunkRef] | None = Field(default=None, max_length=500)
    embeddings: list[Embedding] | None = Field(default=None, max_length=100)
    errors: list[TaskError] = Field(max_length=50)

    @classmethod
    def sealed(cls, **members: Any) -> Self:
        """Validate these members, and add their `observation_hash`."""
        observation = cls.model_validate({**members, "observation_hash": "0" * 64})
        vars(observation)["observation_hash"] = observation.true_hash()  # nobody else has seen it yet
        return observation

    def revised(self, **members: Any) -> Self:
        """A valid, newly sealed copy with other members."""
        return self.sealed(**{**dict(self), **members})

    def true_hash(self) -> str:
        """What `observation_hash` should be."""
        return self._hash_and_size[0]

    def size(self) -> int:
        """The length of `hashed_json`, in bytes."""
        return self._hash_and_size[1]

    def hashed_json(self) -> bytes:
        """Every member but `observation_hash`. Null members and empty optional lists count as left out."""
        document = self.model_dump(exclude_none=True)
        del document["observation_hash"]
        for name in _OPTIONAL_LISTS:
            if not document.get(name):
                document.pop(name, None)
        return _canonical(document)

    @property
    def values(self) -> dict[str, Any]:
        """The fields that hold a value."""
        return {name: f.cell.value for name, f in self.fields.items() if isinstance(f.cell, ValueCell)}

    @property
    def normalized_values(self) -> Mapping[str, Any]:
        """The same, each in its field's normal form."""
        return self._normalized

    @property
    def language(self) -> str | None:
        return self._normalized.get("language")

    @property
    def answer(self) -> Answer:
        """What it says of its URL, in one word."""
        if self.status == "failed":
            code = self.errors[-1].code
            return "closed" if code == "closed" else "not_ad" if code == "not_ad" else "failed"
        return "unchanged" if any(a.kind == UNCHANGED for a in self.annotations or ()) else "ad"

    @model_validator(mode="after")
    def _status_fits_content(self) -> Self:
        content = (self.fields, self.chunk_refs, self.annotations, self.search_chunks, self.embeddings)
        if self.status == "failed" and not self.errors:
            raise ValueError("a failed Observation needs an error that says why")
        if self.status != "failed" and not any(content):
            raise ValueError("a successful Observation needs a field, chunk, annotation or embedding")
        if self.fields and self.answer == "unchanged":
            raise ValueError("an unchanged Observation carries no fields")
        return self

    @model_validator(mode="after")
    def _values_fit_fields(self) -> Self:
        _ = self._normalized
        return self

    # An Observation never changes, so each process normalizes and hashes it only once.
    @cached_property
    def _normalized(self) -> dict[str, Any]:
        values = {}
        for name, field in self.fields.items():
            spec = FIELDS.get(name) or field_spec(name)
            if type(cell := field.cell) is ValueCell:
                try:
                    values[name] = spec.normalize(cell.value)
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from None
                if cell.value_hash and cell.value_hash != json_hash(cell.value):
                    raise ValueError(f"{name}: value_hash is not the hash of the value")
        return values

    @cached_property
    def _hash_and_size(self) -> tuple[str, int]:
        document = self.hashed_json()
        return sha256(document), len(document)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy that is neither validated nor sealed anew. `revised` does both."""
        copy = super().model_copy(update=update, deep=deep)
        for cached in ("_normalized", "_hash_and_size"):
            vars(copy).pop(cached, None)
        return copy

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        evidence = {ref.id for ref in self.evidence_refs}
        if len(evidence) != len(self.evidence_refs):
            raise ValueError("evidence ids must be unique")
        citing: list[ObservedField | Annotation] = [*self.fields.values(), *(self.annotations or ())]
        if missing := {cited for item in citing for cited in item.evidence_ref_ids or ()} - evidence:
            raise ValueError(f"evidence {sorted(missing)} is cited, but not in evidence_refs")
        held: list[ObjectRef | ChunkRef] = [
            *(self.object_refs or ()), *(self.chunk_refs or ()), *(self.search_chunks or ())
        ]  # fmt: skip
        if missing := {name for name in self._attachments_cited() if name} - {ref.id for ref in held}:
            raise ValueError(f"the object or chunk {sorted(missing)} is cited, but not in this Observation")
        return self

    def _attachments_cited(self) -> Iterator[str | None]:
        yield from (ref.ref_id for ref in self.evidence_refs)
        for embedding in self.embeddings or ():
            yield from (embedding.chunk_id, embedding.object_id)

    def _repr_html_(self) -> str:
        return _as_html(self)


def _as_html(observation: Observation) -> str:
    """Each field beside its evidence, then the missing fields and the errors."""
    evidence = {ref.id: _cited(ref) for ref in observation.evidence_refs}
    rows: list[Sequence[object]] = []
    for name in FIELDS:
        if field := observation.fields.get(name):
            cell = field.cell
            shown = cell.value if isinstance(cell, ValueCell) else cell.reason
            cited = "; ".join(evidence[ref_id] for ref_id in field.evidence_ref_ids or ())
            rows.append((name, cell.kind, shown, cited))
    if missing := [name for name in FIELDS if name not in observation.fields]:
        rows.append(("(missing)", "", ", ".join(missing), ""))
    rows += [("(error)", error.code, error.message, error.field) for error in observation.errors]
    adapter = f"{observation.adapter_id} {observation.adapter_version}"
    caption = f"{observation.status}: {observation.url} ({adapter})"
    return html_table(caption, ("field", "cell", "value", "evidence"), rows)


def _cited(ref: EvidenceRef) -> str:
    parts = (ref.method or ref.kind, ref.locator or ref.url, ref.quote and f"“{ref.quote}”")
    return " ".join(part for part in parts if part)


def _canonical(document: dict[str, Any]) -> bytes:
    """RFC 8785 JSON. Only a few parts can hold a float or a key of the sender's own."""
    fields = {
        name: field if type(field["cell"].get("value", "")) is str else prepared(field)
        for name, field in document["fields"].items()
    }
    free_form = {name: prepared(document[name]) for name in _FREE_FORM if name in document}
    return sorted_json(document | free_form | {"fields": fields})
