"""The invented site in the example recording, and the notebook's own adapter for it."""

import nbformat

from tests.support import ROOT

BOARD = "https://jobs.quayside.example/"
OPEN, OTHER, GONE = (
    f"{BOARD}job/{slug}" for slug in ("101-crane-operator", "102-customs-clerk", "99-rigger")
)

NOTEBOOK = ROOT / "notebooks/adapter_development.ipynb"
[CODE] = [cell.source for cell in nbformat.read(NOTEBOOK, 4).cells if "class MyAdapter" in cell.source]
_cell = {"__name__": "a notebook"}
exec(CODE, _cell)
Quayside = _cell["MyAdapter"]


def save_both(bench, adapter):
    bench.save(adapter, "open", OPEN, source=BOARD)
    bench.save(adapter, "stale", GONE)
