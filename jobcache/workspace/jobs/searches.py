"""Saved searches. They are kept in the document, so the shared side never holds them."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, StringConstraints

from jobcache.contract import BadInput
from jobcache.contract.gateway import MAX_HITS, Country, Remote
from jobcache.workspace.jobs.radar import Radar
from jobcache.workspace.jobs.tracker import Row
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.inputs import Input, NotFound, checked, salvaged
from jobcache.workspace.storage.shapes import plain

MAX_SEARCHES = 50


class SavedSearch(Input):
    """`searches[search_id]` in the document."""

    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=500)] = ""
    country_code: Country | None = None
    remote: Remote | None = None
    seen_until: AwareDatetime  # A role that was first seen after this is new.


class SavedSearches:
    """The searches whose new roles show in Radar."""

    def __init__(self, document: Document, radar: Radar) -> None:
        self._document, self._radar = document, radar

    def all(self) -> dict[str, SavedSearch]:
        """Each saved search, by its id."""
        with self._document.reading():
            held = plain(self._document.maps["searches"])
        return {key: search for key, values in held.items() if (search := salvaged(SavedSearch, values))}

    def save(self, text: str, **filters: Any) -> str:
        """Watch for roles that appear from now on. The filters are `country_code` and `remote`."""
        search = checked(SavedSearch, {"text": text, "seen_until": datetime.now(UTC), **filters})
        with self._document.editing():
            if len(self.all()) >= MAX_SEARCHES:
                raise BadInput(f"A workspace holds up to {MAX_SEARCHES} saved searches.")
            self._write(search_id := f"search_{secrets.token_hex(6)}", search)
        return search_id

    def new_roles(self, search_id: str) -> list[Row]:
        """An ad for each matching role that has appeared since `mark_seen`. This marks nothing."""
        search = self._get(search_id)
        query = search.model_dump(exclude={"seen_until"})
        return self._radar.search(**query, first_seen_after=search.seen_until, limit=MAX_HITS)

    def mark_seen(self, search_id: str) -> None:
        """Count only the roles that appear from now on as new."""
        with self._document.editing():
            self._write(search_id, self._get(search_id).model_copy(update={"seen_until": datetime.now(UTC)}))

    def remove(self, search_id: str) -> None:
        with self._document.editing():
            self._get(search_id)
            del self._document.maps["searches"][search_id]

    def _get(self, search_id: str) -> SavedSearch:
        if search := self.all().get(search_id):
            return search
        raise NotFound(f"This workspace has no saved search {search_id[:40]!r}.")

    def _write(self, search_id: str, search: SavedSearch) -> None:
        self._document.maps["searches"][search_id] = search.model_dump(mode="json", exclude_none=True)
