"""The operator's report: `measures` reads the store, `findings` judges it, and `view` shows it."""

from jobcache.lab.operations import view
from jobcache.lab.operations.report import Operations, OperationsParameters

__all__ = ["Operations", "OperationsParameters", "view"]
