"""Let a notebook under plain papermill do what `jobcache report` does for it."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jobcache.contract import BadInput, JobcacheError
from jobcache.lab.parameters import Parameters
from jobcache.lab.reports import alerts
from jobcache.lab.reports.html import title_of
from jobcache.lab.reports.runs import Report, Runs

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionResult

# `jobcache report` sets this variable, as it saves the run and gives the verdict itself.
SAVED_BY_CALLER = "JOBCACHE_REPORT_SAVED_BY_CALLER"


class Unhealthy(JobcacheError):
    """The report ran, and found a problem to act on."""


class RunParameters(Parameters):
    """The parameters that say what becomes of a run."""

    out: str = ""
    notify: bool = False
    fail_if_unhealthy: bool = False


class NotebookRun:
    """Make one after a notebook's parameters, and call `finish` in its last cell.

    With the parameter `out`, the cells' results become the page, and a cell that raises is a failed run.
    """

    def __init__(self, name: str, namespace: dict[str, Any]) -> None:
        self._saved_by_caller = SAVED_BY_CALLER in os.environ
        self._given = RunParameters.checked(
            {key: namespace[key] for key in RunParameters.model_fields if key in namespace}
        )
        self._as_of = namespace.get("as_of")
        self._runs = Runs.of(name, Path(self._given.out), namespace)
        self._parts = [f"<h1>{title_of(name)}</h1>"]
        if self._given.notify and not self._given.out:
            raise BadInput("`notify` needs `out`, the folder where a report remembers what it has told.")
        if self._given.out:
            if namespace.get("previous") == "":
                namespace["previous"] = self._runs.previous()
            self._events = namespace["get_ipython"]().events
            self._events.register("post_run_cell", self._after_cell)

    def finish(self, values: Mapping[str, Any]) -> None:
        """Show the summary, save the run, print the verdict, and raise if `fail_if_unhealthy` asks."""
        from IPython.display import display

        from jobcache.lab import page

        display(summary := page.summary(values))  # type: ignore[no-untyped-call]
        report = Report(Path(), summary.values)
        if self._given.out:
            self._events.unregister("post_run_cell", self._after_cell)
            report = self._runs.start().finish(summary.values, "".join(self._parts))
            self._send(report)
        if self._saved_by_caller:
            return
        # papermill shows no cell's output, but its kernel shares its terminal. JupyterLab sets the variable.
        if "JPY_SESSION_NAME" not in os.environ:
            print(*report.lines, *([report.html] if self._given.out else []), sep="\n", file=sys.__stderr__)
        if self._given.fail_if_unhealthy and not report.healthy:
            raise Unhealthy(report.lines[0])

    def _after_cell(self, cell: ExecutionResult) -> None:
        if error := cell.error_before_exec or cell.error_in_exec:
            self._events.unregister("post_run_cell", self._after_cell)
            self._send(self._runs.start().fail(str(error), self._as_of))
        elif as_html := getattr(cell.result, "_repr_html_", None):
            self._parts.append(f'<div class="output_html">{as_html()}</div>')

    def _send(self, report: Report) -> None:
        if self._given.notify:
            alerts.send(self._runs, report)
