"""The Observation: the only thing that crosses the dock."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from jobcache.contract.attachments import Annotation, ChunkRef, Embedding, EvidenceRef, ObjectRef
from jobcache.contract.base import Count, Model, Name, Sha256, Timestamp, Url
from jobcache.contract.cells import ObservedField, ValueCell
from jobcache.contract.errors import TaskError
from jobcache.contract.fields import FIELDS, field_spec
from jobcache.contract.hashes import json_hash, prepared, sha256, sorted_json
from jobcache.contract.version import SCHEMA_ID, SCHEMA_VERSION

type Answer = Literal["ad", "unchanged", "closed", "not_ad", "failed"]

UNCHANGED = "unchanged"  # the annotation that stands for a 304
_OPTIONAL_LISTS = ("object_refs", "chunk_refs", "annotations", "search_chunks", "embeddings")
_FREE_FORM = ("annotations", "embeddings", "errors")


class ResourcePolicy(Model):
    """The device's limits and state while it worked. None means that it has no such sensor or limit."""

    on_battery: bool | None = None
    hot: bool | None = None
    metered: bool | None = None
    max_bytes: Count | None = None
    requests_per_minute: Count | None = None

    @property
    def violated(self) -> bool:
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
        return observation.model_copy(update={"observation_hash": observation.true_hash()})

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        """A quicker `sealed`, for plain data with every default, and no null or empty optional member."""
        return cls.model_validate(document | {"observation_hash": sha256(_canonical(document))})

    def revised(self, **members: Any) -> Self:
        """A valid, newly sealed copy with other members."""
        return self.sealed(**{**dict(self), **members})

    def true_hash(self) -> str:
        return sha256(self.hashed_json())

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
    def language(self) -> str | None:
        cell = self.fields["language"].cell if "language" in self.fields else None
        return FIELDS["language"].normalize(cell.value) if isinstance(cell, ValueCell) else None

    @property
    def answer(self) -> Answer:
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
        for name, field in self.fields.items():
            spec = field_spec(name)
            if isinstance(cell := field.cell, ValueCell):
                try:
                    spec.normalize(cell.value)
                except ValueError as error:
                    raise ValueError(f"{name}: {error}") from None
                if cell.value_hash and cell.value_hash != json_hash(cell.value):
                    raise ValueError(f"{name}: value_hash is not the hash of the value")
        return self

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
        from jobcache.contract.display import observation_html  # it imports this module

        return observation_html(self)


def _canonical(document: dict[str, Any]) -> bytes:
    """RFC 8785 JSON. Only a few parts can hold a float or a key of the sender's own."""
    fields = {
        name: field if type(field["cell"].get("value", "")) is str else prepared(field)
        for name, field in document["fields"].items()
    }
    free_form = {name: prepared(document[name]) for name in _FREE_FORM if name in document}
    return sorted_json(document | free_form | {"fields": fields})
