"""The words that every other package shares. It imports nothing else of ours.

An adapter meets a device at the dock: the device lends it an `Env` to fetch with, and gets back a
`Discovery` or an `Observation`. A device meets the broker in `leases`. `fields` is the one table of an
ad's fields, and `urls`, `ids` and `hashes` say when two ads or two answers are the same.

These messages are also read by programs in other languages, so `publish` writes their JSON Schemas.
"""

from jobcache.contract import ids
from jobcache.contract.base import Model, timestamp
from jobcache.contract.dock import (
    Adapter,
    AdapterSpec,
    Delegate,
    Discovery,
    Env,
    ObservationOptions,
    Response,
    spec_for,
)
from jobcache.contract.errors import BadInput, JobcacheError, Refused, TaskError, TaskFailure
from jobcache.contract.fields import FIELDS, field_spec
from jobcache.contract.hashes import canonical_json, json_hash, sha256
from jobcache.contract.leases import (
    BrokerLink,
    DiscoveryResult,
    Lease,
    LeaseRequest,
    Offer,
    Receipt,
    Submission,
    Task,
    TaskClass,
    Validators,
)
from jobcache.contract.observation import (
    UNCHANGED,
    Annotation,
    Cell,
    ChunkRef,
    Embedding,
    EmptyCell,
    EvidenceRef,
    Method,
    ModelPack,
    ObjectRef,
    Observation,
    ObservedField,
    RedactedCell,
    ResourcePolicy,
    UnknownCell,
    ValueCell,
)
from jobcache.contract.urls import host_of, normalize_url, public_url
from jobcache.contract.version import VERSION

__all__ = [
    "FIELDS",
    "UNCHANGED",
    "VERSION",
    "Adapter",
    "AdapterSpec",
    "Annotation",
    "BadInput",
    "BrokerLink",
    "Cell",
    "ChunkRef",
    "Delegate",
    "Discovery",
    "DiscoveryResult",
    "Embedding",
    "EmptyCell",
    "Env",
    "EvidenceRef",
    "JobcacheError",
    "Lease",
    "LeaseRequest",
    "Method",
    "Model",
    "ModelPack",
    "ObjectRef",
    "Observation",
    "ObservationOptions",
    "ObservedField",
    "Offer",
    "Receipt",
    "RedactedCell",
    "Refused",
    "ResourcePolicy",
    "Response",
    "Submission",
    "Task",
    "TaskClass",
    "TaskError",
    "TaskFailure",
    "UnknownCell",
    "Validators",
    "ValueCell",
    "canonical_json",
    "field_spec",
    "host_of",
    "ids",
    "json_hash",
    "normalize_url",
    "public_url",
    "sha256",
    "spec_for",
    "timestamp",
]
