"""The last known shared projection of each tracked URL. The workspace works on these while offline."""

from typing import Any, Literal, Self

import msgspec

from jobcache.contract.gateway import SharedAd
from jobcache.workspace.storage.file import WorkspaceFile

# "scraped" was read by our own gateway, and is shown until the fleet admits the ad. "withdrawn" was shared,
# and has since been rolled back or deleted. "none" is for a job that has no link.
type Origin = Literal["pending", "scraped", "shared", "withdrawn", "failed", "none"]


class Projection(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of the ad at one URL."""

    origin: Origin
    values: dict[str, Any] = msgspec.field(default_factory=dict)
    closed: bool = False
    ad_id: str | None = None
    role_id: str | None = None
    version: str | None = None
    problem: str | None = None
    redirect: str | None = None  # where the tracked URL led; the shared side knows the ad by this

    @classmethod
    def of(cls, ad: SharedAd, tracked_url: str) -> Self:
        """The projection of an ad that the shared side has admitted."""
        closed, redirect = ad.status == "closed", None if ad.url == tracked_url else ad.url
        return cls("shared", ad.values, closed, ad.ad_id, ad.role_id, ad.version, redirect=redirect)


PENDING, NO_LINK = Projection("pending"), Projection("none")
_decode = msgspec.json.Decoder(Projection).decode


class Projections:
    """The file's projections by normalized URL, held in memory."""

    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file
        self._held: dict[str, Projection] = {}
        self._seq = 0

    def __getitem__(self, url: str | None) -> Projection:
        return self._held.get(url, PENDING) if url else NO_LINK

    def put(self, url: str, projection: Projection) -> None:
        """Write one to the file. It shows after the next `load`."""
        data = msgspec.json.encode(projection)
        self._file.run("insert or replace into projections (url, data) values (?, ?)", url, data)

    def load(self) -> set[str]:
        """Read what was written since the last call, and return the URLs that it was for."""
        rows = self._file.run("select seq, url, data from projections where seq > ? order by seq", self._seq)
        for seq, url, data in rows:
            self._seq, self._held[url] = seq, _decode(data)
        return {url for _, url, _ in rows}
