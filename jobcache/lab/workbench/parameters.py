"""The parameters of the adapter_development notebook."""

import atexit
import shutil
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import model_validator

from jobcache.lab.parameters import Parameters
from jobcache.lab.workbench.bench import Workbench

_EXAMPLES = Path(str(files("jobcache.sample"))) / "workbench"
EXAMPLE_RECORDING = _EXAMPLES / "quayside.har"  # an invented site
EXAMPLE_PROGRAM = _EXAMPLES / "quayside.mjs"  # an adapter for it, in JavaScript
_EXAMPLE = {
    "url": "https://jobs.quayside.example/job/101-crane-operator",
    "stale_url": "https://jobs.quayside.example/job/99-rigger",
    "source": "https://jobs.quayside.example/",
    "recording": str(EXAMPLE_RECORDING),
}


class WorkbenchParameters(Parameters):
    """The notebook's first cell. Without a `url`, the invented site is used."""

    adapter: str = ""
    url: str = ""
    stale_url: str = ""
    source: str = ""
    recording: str = ""
    live: bool = False
    fixtures: str = ""

    @model_validator(mode="before")
    @classmethod
    def _example_unless_named(cls, given: dict[str, Any]) -> dict[str, Any]:
        if given.get("url"):
            return given
        if any(given.get(name) for name in _EXAMPLE) or str(given.get("live")).lower() == "true":
            raise ValueError("Name the `url` of one open ad too.")
        return given | _EXAMPLE | {"live": False}

    @property
    def is_example(self) -> bool:
        return self.recording == _EXAMPLE["recording"] and not self.adapter

    def workbench(self) -> Workbench:
        """A Workbench on this recording and this folder of fixtures."""
        return Workbench(self.recording or None, live=self.live, fixtures=self.fixtures or _scratch())


@cache
def _scratch() -> str:
    """Where fixtures go until a folder is named, so that Run All leaves nothing behind."""
    folder = tempfile.mkdtemp(prefix="fixtures-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
