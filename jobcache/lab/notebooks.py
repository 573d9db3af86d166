"""Find a notebook, and execute it with papermill in this interpreter."""

import ast
import os
import tempfile
from collections.abc import Iterator, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import nbformat
import papermill
import zmq
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from jobcache.contract import BadInput, JobcacheError
from jobcache.lab.page import SUMMARY_TYPE
from jobcache.lab.parameters import refuse_unknown

DEFAULT_TIMEOUT = 900


class NotebookFailed(JobcacheError):
    """A cell raised, ran out of time, or lost its kernel."""


def find(name: str) -> Path:
    """One of our notebooks by its name, or anyone's by its path."""
    ours = {path.stem: path for path in Path(str(files("jobcache.notebooks"))).glob("*.ipynb")}
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name)
    if path := ours.get(name.removesuffix(".ipynb").replace("-", "_").lower()):
        return path
    raise BadInput(f"There is no notebook {name!r}. Give a path, or one of: {', '.join(sorted(ours))}.")


def read(path: Path) -> NotebookNode:
    try:
        text = path.read_text(encoding="utf-8-sig")
        notebook: NotebookNode = nbformat.reads(text, as_version=4)  # type: ignore[no-untyped-call]
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise BadInput(f"{path} is not a notebook: {error}") from None
    return notebook


def defaults(notebook: NotebookNode) -> dict[str, str]:
    """The source of each value in the `parameters` cell, by name."""
    found = {}
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", ()):
            for line in ast.parse(cell.source).body:
                match line:
                    case ast.AnnAssign(ast.Name(name), _, ast.expr() as value) | ast.Assign(
                        [ast.Name(name)], value
                    ):
                        found[name] = ast.unparse(value)
    return found


def execute(
    path: Path,
    output: Path,
    parameters: Mapping[str, Any],
    *,
    environment: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: int = DEFAULT_TIMEOUT,
) -> NotebookNode:
    """Run every cell, each within `timeout` seconds. `output` is written even if one fails."""
    refuse_unknown(parameters, defaults(read(path)))
    # A profile of its own: no startup file of the user's runs, and a service account needs no home.
    profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    variables = {**os.environ, "IPYTHONDIR": profile.name, **(environment or {})}

    class OurKernel(AsyncKernelManager):
        """This interpreter, whichever "python3" kernel the user has installed."""

        def __init__(self, **options: Any) -> None:
            super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
            self.transport_encryption = "auto" if zmq.has("curve") else "disabled"

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options, env=variables, cwd=cwd)

    try:
        executed: NotebookNode = papermill.execute_notebook(
            _literal(path),
            _literal(output),
            dict(parameters),
            kernel_name="python3",
            kernel_manager_class=OurKernel,
            # It is interrupted at shutdown, which it would log as an error.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            execution_timeout=timeout,
            start_timeout=180,
            progress_bar=False,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        cause = (
            error.evalue if error.ename in ("BadInput", "JobcacheError") else f"{error.ename}: {error.evalue}"
        )
        raise NotebookFailed(f"{path.stem} failed. {cause}") from None
    except CellTimeoutError:
        raise NotebookFailed(
            f"{path.stem} failed: a cell ran for over {timeout} s. Raise --timeout."
        ) from None
    except DeadKernelError:
        raise NotebookFailed(f"{path.stem} failed: its kernel died, perhaps for want of memory.") from None
    finally:
        profile.cleanup()
    return executed


def _literal(path: Path) -> str:
    """papermill reads braces in a path as a template."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")


def outputs(notebook: NotebookNode) -> Iterator[NotebookNode]:
    return (output for cell in notebook.cells for output in cell.get("outputs", ()))


def summary_of(notebook: NotebookNode) -> dict[str, Any]:
    """All that the notebook gave to `page.summary`."""
    return {
        key: value
        for output in outputs(notebook)
        for key, value in output.get("data", {}).get(SUMMARY_TYPE, {}).items()
    }
