"""The last known shared projection of each tracked URL. The workspace works on these while offline."""

from typing import Any, Literal, Self

import msgspec

from jobcache.contract.gateway import SharedAd
from jobcache.workspace.storage.file import WorkspaceFile


class Projection(msgspec.Struct, frozen=True, omit_defaults=True):
    # "scraped": read by our own gateway, and shown until the fleet admits the ad.
    origin: Literal["pending", "scraped", "shared", "failed"]
    values: dict[str, Any] = msgspec.field(default_factory=dict)
    closed: bool = False
    ad_id: str | None = None
    role_id: str | None = None
    version: str | None = None
    problem: str | None = None
    redirect: str | None = None  # where the tracked URL led; the shared side knows the ad by this

    @classmethod
    def of(cls, ad: SharedAd, tracked_url: str) -> Self:
        closed, redirect = ad.status == "closed", None if ad.url == tracked_url else ad.url
        return cls("shared", ad.values, closed, ad.ad_id, ad.role_id, ad.version, redirect=redirect)


PENDING = Projection("pending")
_decode = msgspec.json.Decoder(Projection).decode


class Projections:
    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file
        self._held: dict[str, Projection] = {}
        self._seq = 0

    def __getitem__(self, url: str) -> Projection:
        return self._held.get(url, PENDING)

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
