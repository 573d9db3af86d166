"""The saved runs of one report.

reports/operations/2027-01-05T060000Z/{operations.ipynb, operations.html, summary.json}
reports/operations/latest        -> the newest run, whether it finished or failed
reports/operations/last_finished -> the newest run that finished
"""

import json
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from html import escape
from itertools import count
from pathlib import Path
from typing import Any, Self

from jobcache.contract import VERSION, json_hash, timestamp
from jobcache.lab.parameters import parse_as_of
from jobcache.lab.reports.html import standalone

SUMMARY_FORMAT = 1
SUMMARY_FILE = "summary.json"
# Runs that differ in one of these parameters are about different jobs, so each keeps its own `latest`.
FILTERS = ("title", "employer", "country", "region", "occupation", "tag", "search")


@dataclass(frozen=True)
class Report:
    """One run's page, and the summary that its notebook gave."""

    html: Path
    summary: dict[str, Any]

    @property
    def healthy(self) -> bool:
        return self.summary.get("healthy") is not False

    @property
    def failed(self) -> bool:
        return bool(self.summary.get("failed"))

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The summary's findings. A user's notebook may keep anything under that name."""
        match self.summary:
            case {"findings": [{"message": _}, *_] as findings}:
                return list(findings)
        return []

    @property
    def lines(self) -> list[str]:
        """The verdict and the findings, for a terminal or a message. A source's words can't steer either."""
        lines = [self.summary.get("verdict")]
        for finding in self.findings:
            lines += [f"- {finding['message']}", finding.get("command") and f"    {finding['command']}"]
        return ["".join(filter(str.isprintable, str(line))) for line in lines if line]


@dataclass(frozen=True)
class Runs:
    """The folder that holds the runs of one report, with one choice of filters."""

    name: str
    folder: Path

    @classmethod
    def of(cls, name: str, out: Path, parameters: Mapping[str, Any]) -> Self:
        filters = {key: text for key in FILTERS if (text := str(parameters.get(key) or "").strip().lower())}
        stated = ",".join(f"{key}={text.replace(' ', '_')}" for key, text in filters.items())
        # Where a filter can't be spelled in a folder's name, a hash keeps "C++" and "C#" apart.
        if (variant := re.sub(r"[^\w=,-]", "", stated)[:60]) != stated:
            variant += f"-{json_hash(filters)[:8]}"
        return cls(name, out.absolute() / (f"{name}-{variant}" if variant else name))

    def start(self) -> Run:
        """Make the folder of a new run."""
        started = datetime.now(UTC)
        self.folder.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            folder = self.folder / (f"{started:%Y-%m-%dT%H%M%SZ}" + (f"-{attempt}" if attempt > 1 else ""))
            with suppress(FileExistsError):
                folder.mkdir()
                break
        return Run(self, folder, started)

    def latest(self, link: str = "latest") -> Report | None:
        """The run that a link leads to, if its summary can be read."""
        folder = (self.folder / link).resolve()
        try:
            summary = dict(json.loads((folder / SUMMARY_FILE).read_text(encoding="utf-8")))
        except OSError, TypeError, ValueError:
            return None
        return Report(folder / f"{self.name}.html", summary)

    def last_finished(self) -> Report | None:
        latest = self.latest()
        return self.latest("last_finished") if latest and latest.failed else latest

    def previous(self) -> str:
        """The path of the summary that the next run is compared with, or "" if there is none."""
        report = self.last_finished()
        return str(report.html.with_name(SUMMARY_FILE)) if report and _time(report, "as_of") else ""

    def check(self, max_age: timedelta) -> Report:
        """The latest run, or a failure if the report has stopped running."""
        latest = self.latest()
        ran = latest and _time(latest, "run_at")
        if latest and ran and datetime.now(UTC) - ran <= max_age:
            return latest
        cause = f"It last ran at {ran:%Y-%m-%d %H:%M} UTC." if ran else f"There is no run in {self.folder}."
        return Report(self.folder, _failure("stopped", f"The {self.name} report is not running.", cause))


@dataclass(frozen=True)
class Run:
    """One run, from its start until it is saved."""

    runs: Runs
    folder: Path
    started: datetime

    def finish(self, summary: Mapping[str, Any], body: str) -> Report:
        """Save the summary and the page, whose HTML is `body`. A backfill does not become the latest."""
        report = self._save(summary, body)
        if not self._is_backfill(_time(report, "as_of")):
            self._link("last_finished")
            self._link("latest")
        return report

    def fail(self, cause: str, as_of: object) -> Report:
        """Save the failure, so that a monitor and a reader see it in place of an older verdict."""
        verdict = f"The {self.runs.name} report failed."
        body = f"<h1>{escape(verdict)}</h1><p>{escape(cause)}</p>"
        report = self._save(_failure("failed", verdict, cause), body)
        moment = None
        with suppress(ValueError):  # A time that can't be read may be the very cause.
            moment = parse_as_of(as_of)
        if not self._is_backfill(moment):
            self._link("latest")
        return report

    def _is_backfill(self, as_of: datetime | None) -> bool:
        """Whether a later time has been reported on. A scheduler may well give every run an `as_of`."""
        newest = self.runs.last_finished()
        covered = newest and _time(newest, "as_of")
        return bool(as_of and covered and as_of < covered)

    def _save(self, summary: Mapping[str, Any], body: str) -> Report:
        name = self.runs.name
        about = {"format": SUMMARY_FORMAT, "report": name, "version": VERSION}
        report = Report(self.folder / f"{name}.html", {**about, "run_at": timestamp(self.started), **summary})
        report.html.write_text(standalone(name, body), encoding="utf-8")
        (self.folder / SUMMARY_FILE).write_text(json.dumps(report.summary, indent=2) + "\n", encoding="utf-8")
        return report

    def _link(self, name: str) -> None:
        link, staged = self.runs.folder / name, self.runs.folder / f".{name}-{self.folder.name}"
        try:
            staged.symlink_to(self.folder.name, target_is_directory=True)
            staged.replace(link)
        except OSError:
            # Where links aren't allowed, as on Windows, the folder holds copies. The summary arrives last.
            staged.unlink(missing_ok=True)
            if link.is_symlink():
                link.unlink()
            link.mkdir(exist_ok=True)
            for path in sorted(self.folder.iterdir(), key=lambda path: path.name == SUMMARY_FILE):
                shutil.copyfile(path, staged)
                staged.replace(link / path.name)


def _failure(subject: str, verdict: str, cause: str) -> dict[str, Any]:
    finding = {"check": "report", "subject": subject, "urgent": True, "message": cause}
    return {"verdict": verdict, "healthy": False, "failed": True, "findings": [finding]}


def _time(report: Report, key: str) -> datetime | None:
    try:
        return datetime.fromisoformat(report.summary[key]).astimezone(UTC)
    except KeyError, TypeError, ValueError:
        return None
