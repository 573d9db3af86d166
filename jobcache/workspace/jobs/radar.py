"""RADAR: finding ads to track. A query holds only typed words or public ads, and is not kept."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from jobcache.contract.gateway import MAX_EXAMPLES, MAX_HITS, Gateway, Query, SharedAd
from jobcache.workspace.jobs.records import SHOWN
from jobcache.workspace.jobs.tracker import Row, Tracker
from jobcache.workspace.storage.inputs import checked


@dataclass(frozen=True)
class Hint:
    """Tracked ads that seem to be one role. They are never merged; that is for the user to decide."""

    job_ids: list[str]
    title: str | None
    organization: str | None


class Radar:
    """Found ads have a `job_id` if their role is tracked already."""

    def __init__(self, tracker: Tracker, gateway: Gateway) -> None:
        self._tracker, self._gateway = tracker, gateway

    def search(self, text: str, **options: Any) -> list[Row]:
        """Open ads that match the words. The options are fields of `Query`."""
        query = checked(Query, {"text": text.strip(), **options})
        return self._shown(self._gateway.shared.search(query))

    def similar(self, job_id: str, **options: Any) -> list[Row]:
        """Open ads that resemble a tracked job."""
        return self._like([self._tracker.row(job_id)], options)

    def recommend(self, **options: Any) -> list[Row]:
        """Untracked ads like the jobs that were liked best. Ratings choose the examples, and stay here."""
        liked = [r for r in self._tracker.rows() if r["status"] != "archived" and (r["evaluation"] or 3) >= 3]
        liked.sort(key=lambda row: (-(row["evaluation"] or 3), row["status"] == "saved"))
        limit = checked(Query, options).limit
        found = self._like(liked, options | {"limit": min(MAX_HITS, 3 * limit)})
        return [ad for ad in found if not ad["job_id"]][:limit]

    def hints(self) -> list[Hint]:
        """Each group of tracked ads that share a role."""
        roles = self._by_role([row for row in self._tracker.rows() if row["status"] != "archived"])
        return [
            Hint([row["job_id"] for row in rows], rows[0]["title"], rows[0]["organization"])
            for rows in roles.values()
            if len(rows) > 1
        ]

    def _like(self, rows: list[Row], options: dict[str, Any]) -> list[Row]:
        projections = [self._tracker.projections[row["url"]] for row in rows]
        if ad_ids := [p.ad_id for p in projections if p.ad_id][:MAX_EXAMPLES]:
            examples: dict[str, Any] = {"like": sorted(ad_ids)}
        elif titles := [p.values["title"] for p in projections if "title" in p.values]:
            examples = {"text": titles[0][:200]}  # the fleet has admitted none of them yet
        else:
            return []
        own = {projection.redirect or row["url"] for row, projection in zip(rows, projections, strict=True)}
        found = self._gateway.shared.search(checked(Query, options | examples))
        return self._shown([ad for ad in found if ad.url not in own])

    def _shown(self, ads: list[SharedAd]) -> list[Row]:
        rows = self._tracker.rows()
        tracked = {role: same[0]["job_id"] for role, same in self._by_role(rows).items()}
        tracked |= {self._tracker.projections[r["url"]].redirect or r["url"]: r["job_id"] for r in rows}
        return [
            {name: ad.values.get(name) for name in SHOWN}
            | {"url": ad.url, "job_id": tracked.get(ad.url) or tracked.get(ad.role_id or "")}
            for ad in ads
        ]

    def _by_role(self, rows: list[Row]) -> dict[str, list[Row]]:
        roles = defaultdict(list)
        for row in rows:
            if role_id := self._tracker.projections[row["url"]].role_id:
                roles[role_id].append(row)
        return roles
