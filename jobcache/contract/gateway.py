"""What the private side may say to the shared side. No message has room for a workspace's id."""

from typing import Annotated, Any, Literal, Protocol, get_type_hints

from pydantic import AwareDatetime, Field, JsonValue, StringConstraints

from jobcache.contract.base import Count, Line, Model, Name, Sha256, Url
from jobcache.contract.enrollment import SignedManifest
from jobcache.contract.errors import JobcacheError, TaskError
from jobcache.contract.hashes import json_hash
from jobcache.contract.observation import Observation

MAX_LOOKUP = 500
MAX_HITS = 200
MAX_EXAMPLES = 50
MAX_DEVICES = 100
MIN_COHORT = 10

Country = Annotated[str, StringConstraints(pattern=r"^[A-Z]{2}$")]
Phrase = Annotated[str, StringConstraints(pattern=r"^[^\x00]+$", max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]
type Remote = Literal["onsite", "hybrid", "remote"]


class Unavailable(JobcacheError):
    """The shared side can't be reached. Whatever is queued for it waits."""


class SharedAd(Model):
    """An ad's projection: its own values, over those of its role."""

    url: Url
    ad_id: Name
    role_id: Name | None = None
    status: Literal["open", "closed"] = "open"
    values: dict[str, JsonValue]

    @property
    def version(self) -> str:
        return json_hash(dict(self))


class Lookup(Model):
    """Ads are asked for by URL hash, as a pasted link may be a private one."""

    # These are the ads that the workspace holds, with the version of each.
    held: dict[Sha256, Sha256 | None] = Field(max_length=MAX_LOOKUP)


class Query(Model):
    """Open ads that match the text or, without any, that resemble the examples."""

    text: Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=500)] = ""
    like: list[Name] = Field(default_factory=list, max_length=MAX_EXAMPLES)  # ad ids
    country_code: Country | None = None
    remote: Remote | None = None
    first_seen_after: AwareDatetime | None = Field(default=None, strict=False)  # of the ad's role
    limit: int = Field(default=20, ge=1, le=MAX_HITS)


class EmployerReplies(Model):
    """How an employer answers those who apply."""

    organization: Line
    workspaces: Count
    replied: Share
    interviewed: Share


class Demand(Model):
    """How many people look for work of one kind in one country."""

    country_code: Country
    remote: Remote | None
    workspaces: Count
    applied: Share


# The named reducers, and the row that each may write.
REDUCER_ROWS: dict[str, type[EmployerReplies | Demand]] = {
    "employer_replies": EmployerReplies,
    "demand": Demand,
}


class Aggregate(Model):
    reducer: Name
    min_cohort: int = Field(ge=1)
    rows: list[EmployerReplies | Demand] = Field(max_length=100_000)


class CandidateProfile(Model):
    """All that the candidate exporter can send."""

    exporter: Literal["candidate_profile"] = "candidate_profile"
    skills: list[Phrase] = Field(max_length=100)
    languages: list[Name] = Field(max_length=50)
    countries: list[Country] = Field(max_length=250)


class CandidateExport(Model):
    handle: Name  # random, and known only to the workspace
    profile: CandidateProfile | None  # None withdraws it


class InviteRequest(Model):
    cohort: Name | None  # None asks for a new one
    broker_url: Url  # a broker that knows its public address puts that instead


class Invitation(Model):
    handle: Name  # by which the workspace knows the device
    cohort: Name
    manifest: SignedManifest


class Handles(Model):
    handles: list[Name] = Field(max_length=MAX_DEVICES)


class DeviceReport(Model):
    handle: Name
    state: Literal["invited", "active", "revoked", "expired"]
    last_seen: float | None = None  # in epoch seconds


class SharedSide(Protocol):
    """All that a gateway's credential allows. Each call takes one message."""

    def read(self, lookup: Lookup) -> list[SharedAd]:
        """The admitted ads among these, less those whose version is held already."""

    def absent(self, lookup: Lookup) -> list[Sha256]:
        """The URL hashes among these that have no ad, as when one was rolled back or deleted."""

    def ensure(self, observation: Observation) -> None:
        """Have the fleet keep this ad. The Observation counts as one vote of the lowest trust."""

    def search(self, query: Query) -> list[SharedAd]: ...

    def publish(self, aggregate: Aggregate) -> None: ...

    def export_candidate(self, export: CandidateExport) -> None: ...

    def invite(self, request: InviteRequest) -> Invitation: ...

    def devices(self, which: Handles) -> list[DeviceReport]: ...

    def revoke(self, which: Handles) -> None: ...


def signature_of(call: str) -> tuple[Any, Any]:
    """The type of a call's message, and of its answer."""
    message, answer = get_type_hints(getattr(SharedSide, call)).values()
    return message, answer


class Gateway(Protocol):
    """A workspace's only way out."""

    @property
    def shared(self) -> SharedSide:
        """Its calls raise Unavailable or Refused."""

    @property
    def broker_url(self) -> str | None:
        """Where devices enroll. None if the broker is served beside the workspace."""

    def scrape(self, url: str) -> Observation | TaskError:
        """Read an ad on the private side, or say why the URL gave none."""

    def read_pay(self, text: str, country_code: str | None) -> dict[str, Any]:
        """The salary fields in pay that someone typed. This too happens on the private side."""

    def settle(self) -> bool:
        """Have ensured ads observed, if no fleet is there to do it. Returns whether any were due."""
