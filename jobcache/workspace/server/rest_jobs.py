"""REST: the jobs, RADAR and the quarries."""

import tempfile
from datetime import date
from pathlib import Path
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import AwareDatetime, Field

from jobcache.contract import BadInput
from jobcache.contract.gateway import MAX_HITS, Country, Remote
from jobcache.workspace.jobs.importing import Imported
from jobcache.workspace.jobs.quarry import Entry, EntryChanges, Kind, Title
from jobcache.workspace.jobs.radar import Hint
from jobcache.workspace.jobs.records import Found, Job, JobChanges, StatusName, summary
from jobcache.workspace.jobs.tailoring import Tailoring
from jobcache.workspace.server.access import Editable, Readable
from jobcache.workspace.storage.inputs import Input, Label, Prose

router = APIRouter(prefix="/api", tags=["jobs"])
Limit = Annotated[int, Query(ge=1, le=MAX_HITS)]


class NewJob(Input):
    url: str | None = Field(default=None, description="Without one, give a title or an organization.")
    title: str | None = None
    organization: str | None = None
    saved_on: date | None = Field(default=None, description="Your own day, if not the server's.")


class Search(Input):
    text: str
    country_code: Country | None = None
    remote: Remote | None = None
    first_seen_after: AwareDatetime | None = Field(default=None, description="Only roles that are new since.")
    limit: int = Field(default=20, ge=1, le=MAX_HITS)


class TailorOptions(Input):
    language: str | None = Field(default=None, description="The job's own, unless given.")
    replace: bool = Field(default=False, description="Also replace a CV or letter that has text.")
    letter_entries: list[str] | None = Field(default=None, description="Write only the letter, of these.")


class NewEntry(Input):
    section: Label
    title: Title = ""
    text: Prose = ""
    pinned: bool = False


def _json(value: Any) -> Response:
    """Resolved rows are valid already, and checking thousands again would take most of the time."""
    return Response(msgspec.json.encode(value), media_type="application/json")


async def _content(request: Request) -> bytes:
    return await request.body()


@router.get("/jobs", response_model=list[Job])
def list_jobs(workspace: Readable, status: StatusName | None = None) -> Response:
    """Every tracked job, without its long texts."""
    return _json([summary(row) for row in workspace.tracker.rows() if status in (None, row["status"])])


@router.post("/jobs", response_model=Job)
def add_job(workspace: Editable, job: NewJob) -> Response:
    """Track a job. Its ad's values arrive with the next sync, which starts by itself."""
    values = job.model_dump(include={"title", "organization"}, exclude_none=True)
    with workspace.document.editing():
        if job.saved_on and not (job.url and workspace.tracker.id_of(job.url)):
            values["history"] = {"saved": job.saved_on}
        job_id = workspace.add(job.url, **values)
    return _json(workspace.job(job_id))


@router.post(
    "/imports",
    openapi_extra={"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}},
)
def import_list(
    content: Annotated[bytes, Depends(_content)],  # first, so that the link is checked after a slow upload
    workspace: Editable,
    kind: Annotated[str, Query(pattern="^[a-z]{1,10}$", description="The file's extension.")] = "csv",
) -> Imported:
    """Track the jobs in a list of links or a table, and say what could not be read."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"list.{kind}")
        path.write_bytes(content)
        try:
            return workspace.import_list(path)
        except BadInput as error:
            raise BadInput(str(error).replace(str(path), path.name)) from None


@router.get("/jobs/{job_id}", response_model=Job)
def get_job(workspace: Readable, job_id: str) -> Response:
    """One job in full."""
    return _json(workspace.job(job_id))


@router.patch("/jobs/{job_id}", response_model=Job)
def set_job(workspace: Editable, job_id: str, changes: JobChanges) -> Response:
    """Change only the given keys. Sending the ad's own value removes an override."""
    workspace.set(job_id, **changes.model_dump(exclude_unset=True))
    return _json(workspace.job(job_id))


@router.delete("/jobs/{job_id}", status_code=204)
def remove_job(workspace: Editable, job_id: str) -> None:
    """Delete a job for good, with its notes."""
    workspace.remove(job_id)


@router.post("/jobs/{job_id}/tailor")
def tailor(workspace: Editable, job_id: str, options: TailorOptions) -> Tailoring:
    """Start the job's CV and letter from the quarry, and say how its entries ranked."""
    return workspace.tailor(job_id, **dict(options))


@router.get("/jobs/{job_id}/similar", response_model=list[Found])
def similar(workspace: Readable, job_id: str, limit: Limit = 10) -> Response:
    """Open ads that resemble a tracked job."""
    return _json(workspace.radar.similar(job_id, limit=limit))


@router.post("/radar/search", response_model=list[Found])
def search(workspace: Readable, search: Search) -> Response:
    """Search the open shared ads. It is a POST so that the words stay out of any proxy's log."""
    return _json(workspace.radar.search(**search.model_dump()))


@router.get("/radar/recommendations", response_model=list[Found])
def recommend(workspace: Readable, limit: Limit = 20) -> Response:
    """Untracked ads that resemble the best-liked jobs."""
    return _json(workspace.radar.recommend(limit=limit))


@router.get("/hints")
def hints(workspace: Readable) -> list[Hint]:
    """Tracked ads that seem to be one role."""
    return workspace.hints()


@router.get("/quarries/{kind}/{language}")
def list_entries(workspace: Readable, kind: Kind, language: str) -> list[Entry]:
    """The entries of the master CV or letter in one language."""
    return workspace.quarry(kind, language).entries()


@router.post("/quarries/{kind}/{language}")
def add_entry(workspace: Editable, kind: Kind, language: str, entry: NewEntry) -> Entry:
    quarry = workspace.quarry(kind, language)
    return quarry.entry(quarry.add(**entry.model_dump()))


@router.patch("/quarries/{kind}/{language}/{entry_id}")
def set_entry(workspace: Editable, kind: Kind, language: str, entry_id: str, changes: EntryChanges) -> Entry:
    """Change only the given keys of an entry."""
    quarry = workspace.quarry(kind, language)
    quarry.set(entry_id, **changes.model_dump(exclude_unset=True))
    return quarry.entry(entry_id)


@router.delete("/quarries/{kind}/{language}/{entry_id}", status_code=204)
def remove_entry(workspace: Editable, kind: Kind, language: str, entry_id: str) -> None:
    workspace.quarry(kind, language).remove(entry_id)
