"""The operator's report, which answers "does anything need me?".

`measures` and `fleet` read the store into a `Health`. The rules in `findings` judge it, `report` sums them up
in a verdict, and `view` shows each section. To add a section, write a function in `view` and call it from a
cell of notebooks/operations.ipynb. The report is meant for forwarding, so it holds no operator's reason.
"""

from jobcache.lab.operations import view
from jobcache.lab.operations.health import OperationsParameters
from jobcache.lab.operations.report import Operations

__all__ = ["Operations", "OperationsParameters", "view"]
