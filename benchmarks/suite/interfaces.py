"""The ways into jobcache that `features` goes through: commands, notebooks, servers and MCP."""

import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import httpx

JOBCACHE = (sys.executable, "-m", "jobcache")
UNHEALTHY = 3  # as a store that was built some days ago is


@dataclass(frozen=True)
class Bench:
    """A store that is kept for other runs, and an empty folder."""

    store: Path
    ads: int
    folder: Path

    @property
    def is_huge(self) -> bool:
        """Its texts alone are gigabytes, which no frame or flat file should be asked to hold."""
        return self.ads > 100_000

    @property
    def copy(self) -> Path:
        """The store, for features that write. They share one copy, which lasts for this run."""
        path = self.folder.parent / self.store.name
        return path if path.exists() else Path(shutil.copyfile(self.store, path))

    def command(self, *arguments: object) -> Callable[[], None]:
        return lambda: self._run(*JOBCACHE, *arguments)

    def papermill(self, name: str, **parameters: object) -> Callable[[], None]:
        source = Path(__file__).parents[2] / "notebooks" / f"{name}.ipynb"
        options = [word for pair in parameters.items() for word in ("-p", *pair)]
        return lambda: self._run(sys.executable, "-m", "papermill", source, "out.ipynb", *options)

    def _run(self, *words: object) -> None:
        done = subprocess.run([*map(str, words)], cwd=self.folder, capture_output=True, text=True)
        if done.returncode not in (0, UNHEALTHY):
            raise RuntimeError(done.stderr.strip().rpartition("\n")[2])

    @contextmanager
    def server(self, *arguments: object) -> Iterator[str]:
        """Gives the first address that the server prints."""
        words = [*JOBCACHE, *map(str, arguments), "--port=0"]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield next(found[0] for line in server.stdout or () if (found := re.search(r"http\S+", line)))
            finally:
                server.terminate()

    @contextmanager
    def agent(self, *arguments: object) -> Iterator[Callable[..., Any]]:
        """Gives a function that calls a tool of `jobcache mcp`."""
        import mcp
        from anyio.from_thread import start_blocking_portal

        words = [*JOBCACHE[1:], "mcp", *map(str, arguments)]
        server = mcp.StdioServerParameters(command=JOBCACHE[0], args=words, cwd=self.folder)
        with start_blocking_portal() as loop, loop.wrap_async_context_manager(mcp.Client(server)) as client:

            def call(tool: str, **given: object) -> Any:
                if (result := loop.call(client.call_tool, tool, given)).is_error:
                    raise RuntimeError(result.content)
                return result.structured_content

            yield call


def api(url: str, secret: str) -> httpx.Client:
    """A client that raises for any answer but a success."""
    import httpx

    return httpx.Client(
        base_url=url,
        headers={"authorization": f"Bearer {secret}"},
        event_hooks={"response": [httpx.Response.raise_for_status]},
        timeout=600,
        trust_env=False,
    )
