"""Tell a report's reader of a problem when it starts and when it ends, and not on every run."""

import msgspec

from jobcache.common import notify
from jobcache.common.files import atomic_write
from jobcache.lab.reports.runs import Report, Runs

# The problems that the reader knows of. It is written after delivery, so a lost message is sent again.
NOTIFIED_FILE = "notified.json"


def send(runs: Runs, report: Report, *, is_new: bool = True) -> None:
    """Send the verdict and the page if the problems have changed.

    A report that gives no verdict on health, such as the job market, is itself the news, so each new run of
    it is sent.
    """
    if is_new and (latest := runs.latest()) and latest.summary != report.summary:
        return  # A backfill is about the past, so its problems are no news.
    path = runs.folder / NOTIFIED_FILE
    known = msgspec.json.decode(path.read_bytes(), type=dict[str, str]) if path.exists() else {}
    # A run that failed has not seen any problem end.
    problems = (known if report.failed else {}) | _problems(report)
    if problems.keys() == known.keys() and ("healthy" in report.summary or not is_new):
        return
    verdict, *lines = report.lines or ["The report has run."]
    for key in (key for key in known if key not in problems):
        # A source that is paused or removed raises no problem, but it has not been mended.
        outcome = report.summary.get("stopped", {}).get(key.partition(" ")[2], "no longer so")
        lines.append(f"- {outcome.capitalize()}: {known[key]}")
    page = report.html if report.html.is_file() else None
    message = "\n".join([verdict, *lines])
    try:
        notify.notify(f"jobcache {runs.folder.name}: {verdict}", message, page)
    except notify.NotDelivered as error:
        raise notify.NotDelivered(f"{error} It said:\n{message}") from None
    with atomic_write(path) as file:
        file.write(msgspec.json.encode(problems))


def _problems(report: Report) -> dict[str, str]:
    """Each urgent finding's message, under a key that stays the same from one run to the next."""
    urgent = {
        f"{finding.get('check')} {finding.get('subject')}": str(finding["message"])
        for finding in report.findings
        if finding.get("urgent")
    }
    return urgent if urgent or report.healthy else {"verdict": str(report.summary.get("verdict"))}
