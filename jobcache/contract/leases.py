"""What a device and the broker say to each other."""

from typing import Annotated, Literal, Protocol, get_args

from pydantic import Field, JsonValue, StringConstraints

from jobcache.contract.base import Count, Host, Line, Model, Name, Sha256, Timestamp, Url
from jobcache.contract.dock import Discovery
from jobcache.contract.errors import TaskError
from jobcache.contract.observation import HeaderValue, ObjectRef, Observation, StoreKind
from jobcache.contract.version import SCHEMA_VERSION, VERSION

type TaskClass = Literal["discover", "observe", "embed", "annotate", "match"]

TASK_CLASSES: tuple[TaskClass, ...] = get_args(TaskClass.__value__)
MAX_BATCH = 500
MAX_EVIDENCE_BYTES = 16 * 2**20
SAVED_PAGE = "x-jobcache-saved"  # marks a Response whose real time of fetching is unknown


class LeaseRequest(Model):
    """A device's coarse capacity, and what it is willing to do."""

    app_version: Name = VERSION
    platform: Name = "unknown"
    runtime: Name = "python"  # the capability that trust is scoped by
    versions: dict[Name, Name] = Field(max_length=500)  # of each adapter and enricher that it has
    supported_task_classes: tuple[TaskClass, ...] = TASK_CLASSES
    allowed_task_classes: tuple[TaskClass, ...] = TASK_CLASSES
    allow: tuple[Name, ...] = Field(default=(), max_length=1000)  # hosts, with subdomains; none means all
    deny: tuple[Name, ...] = Field(default=(), max_length=1000)
    max_concurrency: int = Field(default=1, ge=1, le=32)  # how many leases it wants
    max_tasks: int = Field(default=100, ge=1, le=MAX_BATCH)  # in each
    idle_seconds: float = Field(default=300, gt=0)  # how long it expects to be free
    busy_hosts: tuple[Host, ...] = Field(default=(), max_length=100)  # that it is reading already

    def permits(self, host: str) -> bool:
        return host_permitted(host, self.allow, self.deny)


def host_permitted(host: str, allow: tuple[str, ...], deny: tuple[str, ...]) -> bool:
    """Whether these lists let a device read from a host. A name covers its subdomains, and deny wins."""

    def listed(names: tuple[str, ...]) -> bool:
        return any(f".{host}".endswith(f".{name.lower()}") for name in names)

    return not listed(deny) and (not allow or listed(allow))


class Validators(Model):
    """The response that an ad was last read from. If it hasn't changed, neither has the ad."""

    url: Url
    etag: HeaderValue | None = None
    last_modified: HeaderValue | None = None


class Task(Model):
    """One piece of work in a lease."""

    task_id: Name
    url: Url  # the source to discover, or the ad to observe or enrich
    ad_id: Name | None = None  # for enrichment
    validators: Validators | None = None
    input: JsonValue = None  # what an enrichment or a replay works on


class Lease(Model):
    """A batch of tasks for one adapter and one source. A check looks like any other."""

    lease_id: Name
    task_class: TaskClass
    adapter_id: Name
    adapter_version: Name
    source: Url | None  # None for enrichment
    needs_key_of: Url | None = None  # a source whose key the device must hold itself; no lease carries one
    host: Host | None = None  # the one whose budget it spends
    reading: Name  # leases of one reading may share fetched responses
    tasks: list[Task]
    seconds: float  # until it expires; a device's clock need not match the broker's
    freshness_seconds: float | None = None
    accept_language: HeaderValue = "en"
    requests_per_minute: float = 60
    keep_evidence: bool = False
    settings: dict[str, JsonValue] = Field(default_factory=dict)  # such as a model pack
    schema_version: Name = SCHEMA_VERSION


class Offer(Model):
    """The broker's answer to a request for work."""

    leases: list[Lease] = Field(default_factory=list)
    retry_after_seconds: float | None = None  # with no leases: when to ask again; None if nothing waits
    notices: list[Line] = Field(default_factory=list)  # such as "lever 1 is outdated"


class DiscoveryResult(Model):
    """The answer to a discover task: a list, or why there is none."""

    task_id: Name
    discovery: Discovery | None = None
    error: TaskError | None = None


class Submission(Model):
    """Answers to a lease. It ends the lease: tasks left unanswered go back to the queue, at no cost."""

    lease_id: Name
    observations: list[Observation] = Field(default_factory=list, max_length=MAX_BATCH)
    discoveries: list[DiscoveryResult] = Field(default_factory=list, max_length=MAX_BATCH)
    requests: Count = 0  # sent over the network for this lease


class Receipt(Model):
    """What became of one answer. It never says whether the answer was believed."""

    task_id: Name
    outcome: Literal["accepted", "duplicate", "refused"]
    reason: Name | None = None
    message: Line | None = None


def key_for(sha256: str, md5: str) -> str:
    """Some servers check a PUT's MD5 alone. With it in the key, nobody can replace an object's bytes."""
    return f"evidence/{sha256}/{md5}"


class UploadRequest(Model):
    """A device's request to keep one response in the bucket."""

    lease_id: Name
    hash: Sha256
    md5: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
    size: int = Field(ge=1, le=MAX_EVIDENCE_BYTES)


class Upload(Model):
    """Where to PUT exactly those bytes, for the next few minutes."""

    store: StoreKind
    key: Name
    url: Url
    headers: dict[str, HeaderValue]


class Replay(Model):
    """The input of an observe task that fetches nothing: the responses that its ad was last read from."""

    version: Name  # of the adapter that is to read them
    task_id: Name  # the ad's own task, and the vote whose evidence this is
    vote_id: Name
    fetched_at: Timestamp
    objects: list[ObjectRef]
    downloads: dict[str, Url] = Field(default_factory=dict)  # by key; signed as the lease goes out


class BrokerLink(Protocol):
    """A broker as one device sees it, in the same process or over HTTP. Calls may raise Refused."""

    @property
    def device_id(self) -> str: ...

    def lease(self, request: LeaseRequest) -> Offer: ...

    def submit(self, submission: Submission) -> list[Receipt]: ...
