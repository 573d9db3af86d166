"""Adding the rows of a list to the tracked jobs, so that importing it twice adds nothing."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from jobcache.contract import BadInput, normalize_url
from jobcache.workspace.jobs.records import checked_changes
from jobcache.workspace.jobs.tracker import Row, Tracker

MAX_IMPORT = 5000

type Values = dict[str, Any]


@dataclass(frozen=True)
class JobList:
    """A user's list, as it was read."""

    jobs: list[Values]  # Each has what `Workspace.add` takes.
    skipped: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    added: list[str]  # The new jobs' ids.
    known: list[str]  # The jobs that were tracked already, and were left as they were.
    skipped: list[str]  # The parts of the file that hold no jobs, such as a title or another sheet.
    problems: list[str]  # Each cell that could not be read, with its row, and where it was kept.


def check_size(count: int) -> None:
    """Refuse a list that is too long to import at once."""
    if count > MAX_IMPORT:
        raise BadInput(f"Up to {MAX_IMPORT:,} jobs can be imported at once, and this list has {count:,}.")


def add_list(tracker: Tracker, listed: JobList) -> Imported:
    """Call this inside an edit, so that a bad job undoes the others.

    Rows may share a link, as when it leads to a careers page. They are then told apart by their names.
    """
    check_size(len(listed.jobs))
    imported = Imported([], [], listed.skipped, listed.problems)
    tracked = defaultdict[str | None, list[Row]](list)
    for row in tracker.rows():
        tracked[row["url"]].append(row)
    distinct = {json.dumps(job, default=str): (number, job) for number, job in enumerate(listed.jobs, 1)}
    for number, job in distinct.values():
        values = {name: value for name, value in job.items() if name != "url"}
        try:
            url = job.get("url") or None
            same_link = tracked[url and normalize_url(url)]
            if known := _same_job(same_link, values):
                same_link.remove(known)
                imported.known.append(known["job_id"])
            elif url and not values and (twin := tracker.id_of(url)):
                imported.known.append(twin)
            else:
                imported.added.append(job_id := tracker.create(url))
                tracker.set(job_id, values)
        except BadInput as error:
            raise BadInput(f"Nothing was imported. Job {number} of the list: {error}") from None
    return imported


def _same_job(same_link: list[Row], values: Values) -> Row | None:
    """The tracked job that a row stands for, among those with its link."""
    if not same_link:
        return None
    _, names = checked_changes({name: values.get(name) for name in ("title", "organization")})
    for row in same_link:
        named_alike = all(row[name] == value for name, value in names.items())
        if named_alike and (any(names.values()) or row["custom_columns"] == values.get("custom_columns")):
            return row
    # A link that leads to one ad names the job, whatever title the sheet or the user gave it.
    for row in same_link:
        is_one_ad = row["ad_status"] and len(same_link) == 1
        if row["url"] and (is_one_ad or not (row["title"] and names["title"])):
            return row
    return None
