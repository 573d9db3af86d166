"""Raw pages on their way to the evidence bucket, and back again for a replay."""

from typing import Annotated

from pydantic import Field, StringConstraints

from jobcache.contract.attachments import HeaderValue, ObjectRef, StoreKind
from jobcache.contract.base import Model, Name, Sha256, Timestamp, Url

MAX_EVIDENCE_BYTES = 16 * 2**20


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
