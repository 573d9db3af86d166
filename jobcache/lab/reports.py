"""Run a notebook as a report: a dated folder with the executed notebook, a page and a JSON summary.

reports/operations/2027-01-05T060000Z/{operations.ipynb, operations.html, summary.json}
reports/operations/latest -> the newest run that finished
"""

import copy
import json
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

from nbconvert import HTMLExporter
from nbformat import NotebookNode

from jobcache.contract import VERSION, timestamp
from jobcache.lab import notebooks

SUMMARY_FORMAT = 1
SUMMARY_FILE = "summary.json"

# Whatever a notebook shows, the page runs no script and asks no server for anything.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'"


@dataclass(frozen=True)
class Report:
    html: Path
    summary: dict[str, Any]

    @property
    def healthy(self) -> bool:
        return self.summary.get("healthy") is not False

    @property
    def lines(self) -> list[str]:
        """The verdict and the findings, for a terminal or a mail. A source's words can't steer either."""
        lines = [self.summary.get("verdict")]
        match self.summary:
            case {"findings": [{"message": _}, *_] as findings}:
                lines += [f"- {finding['message']}" for finding in findings]
        return ["".join(filter(str.isprintable, str(line))) for line in lines if line]


def run_report(
    name: str,
    out: Path,
    parameters: Mapping[str, Any] | None = None,
    *,
    store: str | None = None,
    timeout: int = notebooks.DEFAULT_TIMEOUT,
) -> Report:
    """Raises NotebookFailed, and then leaves `latest` where it was."""
    source = notebooks.find(name)
    latest = out.absolute() / source.stem / "latest"
    parameters = dict(parameters or {})
    if "previous" in notebooks.defaults(notebooks.read(source)) and _as_of(latest):
        parameters.setdefault("previous", str((latest / SUMMARY_FILE).resolve()))
    started = datetime.now(UTC)
    folder = _new_folder(latest.parent, started)
    executed = folder / source.name
    try:
        # A store's URL may hold a password, and papermill saves its parameters.
        environment = {"JOBCACHE_STORE": store} if store else {}
        notebook = notebooks.execute(source, executed, parameters, environment=environment, timeout=timeout)
    except notebooks.NotebookFailed as error:
        raise notebooks.NotebookFailed(f"{error}\nThe cells that ran are in {executed}") from None
    finally:
        if not executed.exists():
            folder.rmdir()
    about = {
        "format": SUMMARY_FORMAT,
        "report": source.stem,
        "version": VERSION,
        "run_at": timestamp(started),
    }
    report = Report(folder / f"{source.stem}.html", about | notebooks.summary_of(notebook))
    report.html.write_text(standalone_html(notebook, source.stem), encoding="utf-8")
    (folder / SUMMARY_FILE).write_text(json.dumps(report.summary, indent=2) + "\n", encoding="utf-8")
    ours, newest = _as_of(folder), _as_of(latest)
    if not (ours and newest and ours < newest):  # a backfill is not the latest
        _point(latest, folder)
    return report


def standalone_html(notebook: NotebookNode, name: str) -> str:
    shown = copy.deepcopy(notebook)
    for cell in shown.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_passing(output)]
    exporter = HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        # A lesson is its code; a report is not.
        exclude_input=not notebook.metadata.get("jobcache", {}).get("show_code"),
        exclude_input_prompt=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    body, _ = exporter.from_notebook_node(shown)
    style = (files("jobcache.lab") / "report.css").read_text(encoding="utf-8")
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(name.replace('_', ' ').capitalize())} · jobcache</title>"
        f"<style>{style}</style></head>"
        f"<body><main>{body}</main></body></html>\n"
    )


def _is_passing(output: NotebookNode) -> bool:
    """A warning, or a progress bar's step. Both stay in the executed notebook."""
    text = output.get("text", "")
    return output.get("name") == "stderr" or ("\r" in text and "\n" not in text)


def _new_folder(parent: Path, started: datetime) -> Path:
    parent.mkdir(parents=True, exist_ok=True)
    for attempt in count(1):
        folder = parent / (f"{started:%Y-%m-%dT%H%M%SZ}" + (f"-{attempt}" if attempt > 1 else ""))
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    return folder


def _as_of(run: Path) -> datetime | None:
    """The time that a run was about, if its summary can be read and says so."""
    try:
        summary = json.loads((run / SUMMARY_FILE).read_text(encoding="utf-8"))
        return datetime.fromisoformat(summary["as_of"]).astimezone(UTC)
    except OSError, KeyError, TypeError, ValueError:
        return None


def _point(latest: Path, folder: Path) -> None:
    staged = folder.with_name(f".latest-{folder.name}")
    try:
        staged.symlink_to(folder.name, target_is_directory=True)
        staged.replace(latest)
    except OSError:
        # Where links aren't allowed, as on Windows, `latest` holds copies. The summary arrives last.
        staged.unlink(missing_ok=True)
        if latest.is_symlink():
            latest.unlink()
        latest.mkdir(exist_ok=True)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == SUMMARY_FILE):
            shutil.copyfile(path, staged)
            staged.replace(latest / path.name)
