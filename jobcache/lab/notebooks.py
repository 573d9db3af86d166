"""Find a notebook, and execute it with papermill in this interpreter."""

import ast
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jobcache.contract import BadInput, JobcacheError
from jobcache.lab.parameters import refuse_unknown

if TYPE_CHECKING:
    from jupyter_client.manager import KernelManager
    from nbformat import NotebookNode

DEFAULT_TIMEOUT = 900
SUMMARY_TYPE = "application/vnd.jobcache.summary+json"

_KERNEL_ARGUMENTS = [
    # The kernel is interrupted at shutdown, which it would log as an error.
    "--IPKernelApp.log_level=CRITICAL",
    "--HistoryManager.enabled=False",
    # jobcache loads before the current folder is searched, or a checkout there would hide the installed one.
    # Its libraries load with it, while this process imports papermill.
    "--IPKernelApp.ignore_cwd=True",
    "--IPKernelApp.exec_lines=__import__('jobcache.common.startup').common.startup.collect_garbage_rarely()",
    "--IPKernelApp.code_to_run=__import__('jobcache.lab.window'); __import__('sys').path.append('')",
]


class NotebookFailed(JobcacheError):
    """A cell raised, ran out of time, or lost its kernel."""


def _bundled() -> Path:
    return Path(str(files("jobcache.notebooks")))


def find(name: str) -> Path:
    """One of our notebooks by its name, or anyone's by its path."""
    ours = {path.stem: path for path in _bundled().glob("*.ipynb")}
    if name.endswith(".ipynb") and Path(name).is_file():
        return Path(name)
    if path := ours.get(name.removesuffix(".ipynb").replace("-", "_").lower()):
        return path
    raise BadInput(f"There is no notebook {name!r}. Give a path, or one of: {', '.join(sorted(ours))}.")


@dataclass(frozen=True)
class Outline:
    """What must be known of a notebook before it runs."""

    defaults: dict[str, str]  # This has the source of each value in the `parameters` cell.
    needs_store: bool
    show_code: bool


def read(path: Path) -> Outline:
    """Read a notebook's parameters and our metadata. nbformat would take most of a second to import."""
    try:
        notebook = json.loads(path.read_bytes())
        cells = [cell for cell in notebook["cells"] if "parameters" in cell["metadata"].get("tags", ())]
        ours = notebook["metadata"].get("jobcache", {})
    except (ValueError, LookupError, TypeError) as error:
        raise BadInput(f"{path} is not a notebook: {error}") from None
    defaults = {}
    for line in (line for cell in cells for line in ast.parse("".join(cell["source"])).body):
        match line:
            case ast.AnnAssign(ast.Name(name), _, ast.expr() as value) | ast.Assign([ast.Name(name)], value):
                defaults[name] = ast.unparse(value)
    return Outline(defaults, bool(ours.get("needs_store")), bool(ours.get("show_code")))


def execute(
    path: Path,
    output: Path,
    parameters: Mapping[str, Any],
    *,
    environment: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    timeout: int = DEFAULT_TIMEOUT,
    on_start: Callable[[], object] = lambda: None,
) -> NotebookNode:
    """Run every cell, each within `timeout` seconds. `output` is written even if one fails."""
    outline = read(path)
    refuse_unknown(parameters, outline.defaults)
    # A kernel often takes seconds to stop when asked. Our reports leave no file open, so theirs is killed.
    is_our_report = path.parent == _bundled() and outline.needs_store
    with _kernel(environment or {}, cwd, kill=is_our_report) as kernel:
        return _run_cells(kernel, path, output, parameters, timeout, on_start)


@contextmanager
def _kernel(environment: Mapping[str, str], cwd: Path | None, kill: bool) -> Iterator[KernelManager]:
    """A kernel of this interpreter, whichever "python3" kernel the user has installed."""
    import zmq
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import KernelManager

    kernel = KernelManager(
        kernel_name="python3",
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        transport_encryption="auto" if zmq.has("curve") else "disabled",
    )
    # With a profile of its own, no startup file of the user's runs, and a service account needs no home.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        variables = {**os.environ, "IPYTHONDIR": profile, **environment}
        kernel.start_kernel(env=variables, cwd=cwd, extra_arguments=_KERNEL_ARGUMENTS)
        try:
            yield kernel
        finally:
            kernel.shutdown_kernel(now=kill)


def _run_cells(
    kernel: KernelManager,
    path: Path,
    output: Path,
    parameters: Mapping[str, Any],
    timeout: int,
    on_start: Callable[[], object],
) -> NotebookNode:
    # These are imported only now, so that they load while the kernel starts.
    import papermill
    from nbclient.exceptions import CellTimeoutError, DeadKernelError

    on_start()
    try:
        executed: NotebookNode = papermill.execute_notebook(
            _literal(path),
            _literal(output),
            dict(parameters),
            kernel_name="python3",
            km=kernel,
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
    return executed


def _literal(path: Path) -> str:
    """papermill reads braces in a path as a template."""
    return str(path.absolute()).replace("{", "{{").replace("}", "}}")


def outputs(notebook: Mapping[str, Any]) -> Iterator[NotebookNode]:
    """The outputs of all cells, in order."""
    return (output for cell in notebook["cells"] for output in cell.get("outputs", ()))


def summary_of(notebook: Mapping[str, Any]) -> dict[str, Any]:
    """All that the notebook gave to `page.summary`."""
    return {
        key: value
        for output in outputs(notebook)
        for key, value in output.get("data", {}).get(SUMMARY_TYPE, {}).items()
    }
