"""The adapter workbench: fetch once, then write, test and compare an adapter offline, in a notebook."""

from jobcache.lab.workbench.bench import Workbench
from jobcache.lab.workbench.parameters import EXAMPLE_PROGRAM, EXAMPLE_RECORDING, WorkbenchParameters

__all__ = ["EXAMPLE_PROGRAM", "EXAMPLE_RECORDING", "Workbench", "WorkbenchParameters"]
