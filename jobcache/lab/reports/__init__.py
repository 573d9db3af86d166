"""Scheduled reports: a notebook goes in, and a page, a summary and a verdict come out.

A report runs in one of two ways. `jobcache report` executes the notebook from outside (`running`), and
plain papermill lets the notebook save itself (`notebook_run`). Both hand their result to `runs`, which
gives each run a dated folder and moves the `latest` link, and to `alerts`, which tells a reader of it.

A run that fails is saved too, with `"healthy": false`, so that a monitor never reads an old "healthy".
"""

from jobcache.lab.reports.notebook_run import NotebookRun
from jobcache.lab.reports.running import run_report
from jobcache.lab.reports.runs import Report

__all__ = ["NotebookRun", "Report", "run_report"]
