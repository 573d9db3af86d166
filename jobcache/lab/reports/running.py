"""Execute a notebook as a report, from outside it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jobcache.lab import notebooks
from jobcache.lab.parameters import refuse_unknown
from jobcache.lab.reports import alerts, html
from jobcache.lab.reports.notebook_run import SAVED_BY_CALLER
from jobcache.lab.reports.runs import Report, Runs


def run_report(
    name: str,
    out: Path,
    parameters: Mapping[str, Any] | None = None,
    *,
    store: str | None = None,
    timeout: int = notebooks.DEFAULT_TIMEOUT,
    notify: bool = False,
) -> Report:
    """Run a notebook and save it under `out`. A notebook that fails is saved too, and then raises."""
    source, parameters = notebooks.find(name), dict(parameters or {})
    notebook = notebooks.read(source)
    refuse_unknown(parameters, notebook.defaults)
    runs = Runs.of(source.stem, out, parameters)
    if "previous" in notebook.defaults and (previous := runs.previous()):
        parameters.setdefault("previous", previous)
    # A store's URL may hold a password, and papermill saves its parameters.
    environment = {SAVED_BY_CALLER: "1"} | ({"JOBCACHE_STORE": store} if store else {})
    run = runs.start()
    failure: BaseException | None = None
    output = run.folder / source.name
    try:
        with ThreadPoolExecutor(1) as meanwhile:
            executed = notebooks.execute(
                source, output, parameters, environment=environment, timeout=timeout,
                on_start=lambda: meanwhile.submit(html.exporter, notebook.show_code),
            )  # fmt: skip
        report = run.finish(notebooks.summary_of(executed), html.notebook_html(executed))
    except (Exception, KeyboardInterrupt) as error:
        cause = "It was stopped before it finished." if isinstance(error, KeyboardInterrupt) else str(error)
        report, failure = run.fail(cause, parameters.get("as_of")), error
    if notify:
        alerts.send(runs, report)
    if isinstance(failure, notebooks.NotebookFailed):
        raise notebooks.NotebookFailed(f"{failure}\nThe cells that ran are in {output}")
    if failure:
        raise failure
    return report
