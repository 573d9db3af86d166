"""The workspaces that one server holds: finding one by its link, forking, and syncing in the background."""

import logging
import secrets
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from jobcache.contract import BadInput
from jobcache.workspace.core import Workspace
from jobcache.workspace.storage.inputs import NotFound
from jobcache.workspace.storage.links import WrongLink

MAX_FORKS = 200  # of one file, with their own forks
MAX_SYNCS = 8  # at once
TICK_SECONDS = 0.025  # how soon a watched workspace shows what another process wrote
RETRY_SECONDS = 15
REFRESH_SECONDS = 600

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fork:
    """A copy that the server keeps."""

    id: str
    name: str
    made_on: str | None
    key: str | None  # Of its edit link. It is known until someone in the fork replaces that link.


class WorkspaceRegistry:
    """The forks of `mine.db` live in the folder `mine.forks`, and are served with it."""

    def __init__(self, paths: Iterable[str | Path], open_file: Callable[[Path], Workspace]) -> None:
        self._workspaces: dict[str, Workspace] = {}
        self.named = [self._hold(open_file(path)) for path in dict.fromkeys(Path(p).resolve() for p in paths)]
        for workspace in self.named:
            for path in sorted(_forks_folder(workspace).glob("*.db")):
                self._hold(open_file(path))
        self._syncing: dict[str, threading.Thread] = {}
        self._refreshed: dict[str, float] = {}
        self._resting_until: dict[str, float] = {}

    def __iter__(self) -> Iterator[Workspace]:
        return iter(list(self._workspaces.values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for workspace in self:
            workspace.close()

    def find(self, key: str) -> Workspace:
        """The workspace that a link's key, or a bare id, claims to be for. This doesn't check the key."""
        if workspace := self._workspaces.get(key.partition(".")[0]):
            return workspace
        raise WrongLink

    def fork(self, workspace: Workspace) -> Workspace:
        """Make a copy, and serve it too. Its parent keeps its first link, so that it can be found again."""
        folder = _forks_folder(workspace)
        folder.mkdir(exist_ok=True)
        if len([*folder.glob("*.db")]) >= MAX_FORKS:
            raise BadInput(f"This server keeps up to {MAX_FORKS} copies of a workspace. Remove one first.")
        fork = self._hold(workspace.fork(folder / f"{secrets.token_hex(8)}.db"))
        with workspace.document.editing() as change:
            file, change.beyond_jobs = workspace.document.file, True
            file.put("forks", (file.get("forks") or {}) | {fork.id: fork.links["edit"]})
        return fork

    def forks_of(self, workspace: Workspace) -> list[Fork]:
        """All the forks in a named workspace's folder or, of a fork, those that were made from it."""
        keys, forks = workspace.document.file.get("forks") or {}, []
        for other in self:
            origin = other.document.file.get("origin") or {}
            is_mine = workspace in self.named or origin.get("parent") == workspace.id
            if is_mine and other is not workspace and other.path.parent == _forks_folder(workspace):
                key = other.links["edit"] if keys.get(other.id) == other.links["edit"] else None
                forks.append(Fork(other.id, other.settings().name, origin.get("made_on"), key))
        return forks

    def remove_fork(self, workspace: Workspace, fork_id: str) -> None:
        """Delete a fork's file, and end its links, its devices and its consent."""
        if fork_id not in {fork.id for fork in self.forks_of(workspace)}:
            raise NotFound(f"This workspace has no fork {fork_id[:40]!r}.")
        fork = self._workspaces[fork_id]
        fork.candidate.withdraw()
        fork.replace_link("edit")
        with workspace.document.editing() as change:
            # The shared side may be down, so the workspace that stays takes over what it must be told.
            for command in fork.outbox.waiting("revoke", "export_candidate"):
                workspace.outbox.put(command.kind, command.subject, command.input)
            change.beyond_jobs = True
        del self._workspaces[fork_id]
        fork.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{fork.path}{suffix}").unlink(missing_ok=True)

    def _hold(self, workspace: Workspace) -> Workspace:
        held = self._workspaces.setdefault(workspace.id, workspace)
        if held is not workspace:
            workspace.close()
            if held.path != workspace.path:
                raise BadInput(
                    f"{workspace.path} is a copy of {held.path}, with the same links. Fork it instead."
                )
        return held

    @contextmanager
    def kept_fresh(self) -> Iterator[None]:
        """Sync each workspace in the background, and pass on what other processes write to its file."""
        stop = threading.Event()
        watcher = threading.Thread(target=self._watch, args=[stop], name="workspace-watch", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stop.set()
            watcher.join()
            deadline = time.monotonic() + 3  # a sync that is cut short is taken up again from the outbox
            for thread in self._syncing.values():
                thread.join(max(0, deadline - time.monotonic()))

    def _watch(self, stop: threading.Event) -> None:
        swept = 0.0
        while not stop.wait(TICK_SECONDS):
            if sweeping := time.monotonic() - swept > 1:
                swept = time.monotonic()
            for workspace in self:
                if sweeping or workspace.document.listeners:
                    with _surviving(), workspace.document.reading():
                        self._sync_if_due(workspace)

    def _sync_if_due(self, workspace: Workspace) -> None:
        now = time.monotonic()
        self._syncing = {key: thread for key, thread in self._syncing.items() if thread.is_alive()}
        busy = workspace.id in self._syncing or len(self._syncing) >= MAX_SYNCS
        if busy or now < self._resting_until.get(workspace.id, now):
            return
        refresh = now - self._refreshed.get(workspace.id, -REFRESH_SECONDS) >= REFRESH_SECONDS
        if refresh or workspace.synchronizer.problem or workspace.outbox.any_due():
            thread = threading.Thread(target=self._sync, args=[workspace, refresh], daemon=True)
            self._syncing[workspace.id] = thread
            thread.start()

    def _sync(self, workspace: Workspace, refresh: bool) -> None:
        synchronizer, went_well = workspace.synchronizer, False
        with _surviving():
            result = synchronizer.run(refresh=refresh or bool(synchronizer.problem), early=False)
            went_well = not result.problem
        if not went_well:
            self._resting_until[workspace.id] = time.monotonic() + RETRY_SECONDS
        elif refresh:
            self._refreshed[workspace.id] = time.monotonic()


def _forks_folder(workspace: Workspace) -> Path:
    folder = workspace.path.parent
    return folder if folder.suffix == ".forks" else workspace.path.with_suffix(".forks")


@contextmanager
def _surviving() -> Iterator[None]:
    """One workspace's failure must not stop the others. Its message may be private, so it isn't logged."""
    try:
        yield
    except Exception as error:
        where = "".join(traceback.format_tb(error.__traceback__))
        _log.error("A background sync failed with %s:\n%s", type(error).__name__, where)
