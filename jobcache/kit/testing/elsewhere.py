"""Another Python, as another device would be: its sets have another order, and its clock another zone."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from jobcache.contract import Adapter
from jobcache.kit.testing.fixtures import Fixture, Result
from jobcache.kit.testing.trial import Trial

MAX_SECONDS = 120


class Elsewhere:
    """It starts on first use, and may serve many adapters until it is closed."""

    def results(self, adapter: Adapter, fixtures: Sequence[Fixture]) -> list[Result]:
        found: list[Result] = self._python.submit(_results, adapter, fixtures).result(MAX_SECONDS)
        return found

    def close(self) -> None:
        if python := vars(self).pop("_python", None):
            python.shutdown(kill_workers=True)

    @cached_property
    def _python(self) -> Any:
        # Unlike multiprocessing, loky can carry a class that was defined in a notebook.
        from joblib.externals.loky import ProcessPoolExecutor

        seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
        return ProcessPoolExecutor(1, env={"PYTHONHASHSEED": seed, "TZ": "XXX-13:45"})


def _results(adapter: Adapter, fixtures: Sequence[Fixture]) -> list[Result]:
    trial = Trial(adapter, fixtures)
    return [trial.result(fixture) for fixture in fixtures]
