"""The Workspace: the calls behind Python, REST, MCP and the page."""

import copy
import secrets
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field

from jobcache.contract import BadInput
from jobcache.contract.display import html_table
from jobcache.contract.gateway import Gateway
from jobcache.workspace.devices import Devices
from jobcache.workspace.exporter import CandidateExporter
from jobcache.workspace.jobs.frames import ads_frame, jobs_frame
from jobcache.workspace.jobs.importing import Imported, JobList, add_list
from jobcache.workspace.jobs.quarry import Kind, Quarry, languages
from jobcache.workspace.jobs.radar import Hint, Radar
from jobcache.workspace.jobs.records import STATUSES
from jobcache.workspace.jobs.searches import SavedSearches
from jobcache.workspace.jobs.tailoring import Tailoring, tailored
from jobcache.workspace.jobs.tracker import Row, Tracker, today
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.file import WorkspaceFile
from jobcache.workspace.storage.inputs import Input, Label, Prose, checked, salvaged
from jobcache.workspace.storage.links import Access, Links
from jobcache.workspace.storage.outbox import Outbox
from jobcache.workspace.storage.shapes import Revision, plain, put, rewrite
from jobcache.workspace.sync import Synchronizer, SyncResult

OTHER_ADS = 30  # So many other ads show tailoring which words every ad has.

_LAYOUT = ("view", "dismissed_hints")  # the settings that only the page uses

type ListReader = Callable[[Any], JobList]


class Settings(Input):
    """What belongs to the workspace as a whole."""

    name: Label = "My job search"
    share_statistics: bool = True  # whether the reducers count this workspace
    view: Literal["board", "table"] = "board"
    dismissed_hints: Annotated[list[Label], Field(max_length=1000)] = []  # noqa: RUF012 (pydantic copies it)
    notes: str = ""


class SettingsChanges(Settings):
    """Settings to change. Only the given keys are."""

    notes: Prose | Revision = ""  # type: ignore[assignment]


class Workspace:
    """A private job search on top of the shared ads. Open one with `jobcache.open_workspace`."""

    def __init__(self, path: str | Path, gateway: Gateway, read_list: ListReader) -> None:
        self.path, self.gateway, self._read_list = Path(path).expanduser(), gateway, read_list
        self._file = WorkspaceFile(self.path)
        self.document = Document(self._file)
        self.outbox = Outbox(self._file)
        self.tracker = Tracker(self.document, self.outbox)
        self.synchronizer = Synchronizer(self.document, self.tracker, self.outbox, gateway)
        self.radar = Radar(self.tracker, gateway)
        self.searches = SavedSearches(self.document, self.radar)
        self.links = Links(self.document)
        self.devices = Devices(self.document, self.links, self.outbox, gateway)
        self.candidate = CandidateExporter(self.document, self.tracker, self.outbox)
        with self.document.editing():
            if self._file.get("id") is None:
                self._file.put("id", f"ws_{secrets.token_hex(10)}")
                self.links.issue("edit")
                self.links.issue("read")
        self.id: str = self._file.get("id")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._file.close()

    def add(self, url: str | None = None, /, **values: Any) -> str:
        """Track a job, and return its id. Nothing is fetched until `sync`.

        A job with no link needs a `title` or an `organization`.
        """
        if not (url or values.get("title") or values.get("organization")):
            raise BadInput("A job needs a link, a title or an organization.")
        with self.document.editing():
            job_id = self.tracker.add(url)
            if values:
                self.tracker.set(job_id, values)
        return job_id

    def add_all(self, jobs: Iterable[dict[str, Any]]) -> Imported:
        """Track each `url` with its other values: all of them or, if one is bad, none."""
        return self._import(JobList(list(jobs)))

    def import_list(self, source: Any) -> Imported:
        """Track the jobs in a file or frame: a list of links, or a table.

        Every row and column is kept. The result's `problems` name each cell that could not be read.
        """
        return self._import(self._read_list(source))

    def _import(self, listed: JobList) -> Imported:
        with self.document.editing():
            return add_list(self.tracker, listed)

    def set(self, job_id: str, /, **values: Any) -> None:
        """Change private values, or override the ad's. Setting the ad's own value removes the override."""
        self.tracker.set(job_id, values)

    def remove(self, job_id: str) -> None:
        """Delete a job for good, with its notes. To keep them, set its status to archived."""
        self.tracker.delete(job_id)

    def removed(self) -> pl.DataFrame:
        """The jobs that were removed on the page, with all that they held."""
        return jobs_frame(self.tracker.removed())

    def restore(self, job_id: str) -> None:
        """Bring back a job that was removed on the page."""
        self.tracker.restore(job_id)

    def sync(self) -> SyncResult:
        """Drain the outbox and refresh the projections. If the shared side is down, the result says so."""
        return self.synchronizer.run()

    def job(self, job_id: str) -> Row:
        """One job, resolved through the read chain."""
        return copy.deepcopy(self.tracker.row(job_id))

    def jobs(self) -> pl.DataFrame:
        """Every job, resolved, with a column for each field and each custom column."""
        return jobs_frame(self.tracker.rows())

    def search(self, text: str, **options: Any) -> pl.DataFrame:
        """Open shared ads. The options are `limit`, `country_code` and `remote`."""
        return ads_frame(self.radar.search(text, **options))

    def similar(self, job_id: str, **options: Any) -> pl.DataFrame:
        """Open ads that resemble a tracked job. The options are those of `search`."""
        return ads_frame(self.radar.similar(job_id, **options))

    def recommend(self, **options: Any) -> pl.DataFrame:
        """Untracked ads that resemble the best-liked jobs. The options are those of `search`."""
        return ads_frame(self.radar.recommend(**options))

    def new_roles(self, search_id: str) -> pl.DataFrame:
        """The roles that have appeared for one of `searches` since it was saved, or last marked as seen."""
        return ads_frame(self.searches.new_roles(search_id))

    def hints(self) -> list[Hint]:
        """Tracked ads that seem to be one role. They are never merged."""
        return self.radar.hints()

    def quarry(self, kind: Kind, language: str) -> Quarry:
        """The master CV ("cv") or letter ("cl") in one language."""
        return Quarry(self.document, kind, language)

    def tailor(
        self,
        job_id: str,
        language: str | None = None,
        *,
        replace: bool = False,
        letter_entries: list[str] | None = None,
    ) -> Tailoring:
        """Start the job's CV and letter from the quarry. One that has text is kept, unless `replace`.

        With `letter_entries`, the letter is made of those entries, and the CV is left alone.
        """
        with self.document.editing():
            job = self.tracker.row(job_id)
            language = self._tailoring_language(language or job["language"])
            others = [row["description"] for row in self.tracker.rows() if row["description"]][:OTHER_ADS]
            cv, letter = self.quarry("cv", language), self.quarry("cl", language)
            result, texts = tailored(job, language, cv.entries(), letter.entries(), others, letter_entries)
            if letter_entries is not None:
                if not all(map(letter.entry, letter_entries)) or not texts["tailored_cl"]:
                    raise BadInput("A letter needs at least one entry that has text.")
                del texts["tailored_cv"]
            self.set(
                job_id, **{name: text for name, text in texts.items() if text and (replace or not job[name])}
            )
        return result

    def quarry_languages(self) -> list[str]:
        """The languages in which the CV or the letter has entries."""
        return sorted({*languages(self.document, "cv"), *languages(self.document, "cl")})

    def _tailoring_language(self, language: str | None) -> str:
        held = self.quarry_languages()
        if not held:
            raise BadInput("The quarry is empty. Add your CV's entries to it first.")
        if language is None and len(held) == 1:
            return held[0]
        if language is None or language not in held:
            missing = (
                f"The quarry has no entries in {language!r}" if language else "The job's language is unknown"
            )
            raise BadInput(f"{missing}. Choose another language: {', '.join(held)}.")
        return language

    def settings(self) -> Settings:
        """The name, the notes and the other settings. `configure` changes them."""
        with self.document.reading():
            held = plain(self.document.maps["settings"]) | plain(self.document.maps["layout"])
            return salvaged(Settings, held | {"notes": str(self.document.notes)}) or Settings()

    def configure(self, **values: Any) -> None:
        """Change the `name`, the `notes`, the page's `view`, or `share_statistics`."""
        settings = checked(SettingsChanges, values)
        with self.document.editing():
            for name in settings.model_fields_set:
                if name == "notes":
                    rewrite(self.document.notes, settings.notes)
                else:
                    home = self.document.maps["layout" if name in _LAYOUT else "settings"]
                    put(home, name, getattr(settings, name))

    def replace_link(self, access: Access, *, by: str | None = None) -> str:
        """A new key. Peers know the read-only link and add desktop apps, so those go with the edit link.

        `by` is the handle of the desktop app that asks, which is spared.
        """
        if access not in ("edit", "read"):
            raise BadInput("The link to replace is 'edit' or 'read'.")
        with self.document.editing():
            if access == "edit":
                self.devices.revoke_all(but=by)
                self.links.issue("read")
            return self.links.issue(access)

    @property
    def lineage(self) -> str:
        """The id of the first workspace in this line of forks."""
        return self._file.get("lineage") or self.id

    def fork(self, path: str | Path) -> Workspace:
        """An independent copy, with links of its own, no devices and no consent."""
        if Path(path).expanduser().exists():
            raise BadInput(f"{path} exists already. A fork needs a new file.")
        with self.document.reading():
            update, name = self.document.doc.get_update(), self.settings().name
            urls = {row["url"] for row in self.tracker.rows() + self.tracker.removed() if row["url"]}
            projections = {url: self.tracker.projections[url] for url in urls}
        fork = Workspace(path, self.gateway, self._read_list)
        with fork.document.editing():
            fork._file.put("lineage", self.lineage)
            fork._file.put("origin", {"parent": self.id, "made_on": today()})
            fork.tracker.project(projections)
            fork.document.apply(update)
            fork.configure(name=f"{name[:190]} (copy)")
        return fork

    def __repr__(self) -> str:
        return f"<Workspace {self.path}>"

    def _repr_html_(self) -> str:
        statuses = [row["status"] for row in self.tracker.rows()]
        return html_table(self.settings().name, STATUSES, [[statuses.count(status) for status in STATUSES]])
