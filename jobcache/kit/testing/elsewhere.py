"""Another Python, as another device would be: its sets have another order, and its clock another zone."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any

MAX_SECONDS = 120


class Elsewhere:
    """A second process to run adapters in. It starts on first use, and serves until it is closed."""

    def run[T](self, function: Callable[..., T], *arguments: object) -> T:
        """Call a function in the other Python."""
        result: T = self._python.submit(function, *arguments).result(MAX_SECONDS)
        return result

    def close(self) -> None:
        if python := vars(self).pop("_python", None):
            python.shutdown(kill_workers=True)

    @cached_property
    def _python(self) -> Any:
        # Unlike multiprocessing, loky can carry a class that was defined in a notebook.
        from joblib.externals.loky import ProcessPoolExecutor

        seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
        return ProcessPoolExecutor(1, env={"PYTHONHASHSEED": seed, "TZ": "XXX-13:45"})
