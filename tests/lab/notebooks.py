"""Execute one of our notebooks as papermill would, and gather what it showed."""

from dataclasses import dataclass

from jobcache.lab import notebooks


@dataclass(frozen=True)
class Run:
    summary: dict
    text: str
    charts: int


def run_notebook(name, folder, **parameters):
    environment = {"JOBCACHE_STORE": "", "OMP_NUM_THREADS": "1"}
    executed = notebooks.execute(
        notebooks.find(name), folder / f"{name}.out.ipynb", parameters, environment=environment, cwd=folder
    )
    shown = [output.get("data") or {"text/plain": output.text} for output in notebooks.outputs(executed)]
    return Run(
        summary=notebooks.summary_of(executed),
        text="\n".join(data.get(kind, "") for data in shown for kind in ("text/plain", "text/html")),
        charts=sum("image/svg+xml" in data or "image/png" in data for data in shown),
    )
