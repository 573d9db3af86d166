"""The Y.Doc, kept in step with its file.

The file holds a log of updates. An edit takes the file's write lock, applies what other processes
have logged, changes the doc and logs its own update, all in one transaction. Listeners hear of it
only after the commit, so nothing is acknowledged that a kill could lose.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from pycrdt import Doc, Map, Text, TransactionEvent

from jobcache.contract import BadInput, JobcacheError
from jobcache.workspace.storage.collisions import keeping_both
from jobcache.workspace.storage.file import WorkspaceFile
from jobcache.workspace.storage.nesting import Nesting

COMPACT_EVERY = 1000  # updates
_OTHER_MAPS = ("cv_profile", "cl_profile", "settings", "layout", "searches")


@dataclass
class Change:
    """What one transaction touched."""

    updates: list[bytes] = field(default_factory=list)
    jobs: set[str] = field(default_factory=set)
    beyond_jobs: bool = False  # a quarry, the settings, the links...
    afresh: bool = False  # the file was read from its start
    awareness: bytes | None = None  # a Yjs client's presence, which is passed on and never stored


class Document:
    """A workspace's Y.Doc. Use its roots only inside `reading()` or `editing()`."""

    def __init__(self, file: WorkspaceFile) -> None:
        self.file = file
        self.listeners: list[Callable[[Change], None]] = []
        # Hooks for the tables beside the doc. The first kind runs after another process has written,
        # and the second at the end of each edit, inside its transaction.
        self.on_catch_up: list[Callable[[Change], None]] = []
        self.before_commit: list[Callable[[Change], None]] = []
        self._change: Change | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.doc: Doc[Any] = Doc(allow_multithreading=True)
        self.jobs: Map[Any] = self.doc.get("jobs", type=Map)
        self.order_state: Map[Any] = self.doc.get("order_state", type=Map)
        self.notes: Text = self.doc.get("notes", type=Text)
        self.maps: dict[str, Map[Any]] = {name: self.doc.get(name, type=Map) for name in _OTHER_MAPS}
        self._nesting = Nesting(self.doc)
        self._seq, self._behind = 0, True
        self.doc.observe(self._note_update)
        for by_job in (self.jobs, self.order_state):
            by_job.observe_deep(self._note_jobs)
        for other in (self.notes, *self.maps.values()):
            other.observe_deep(self._note_other)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Hold the doc still, after taking in what other processes have written."""
        with self.file.lock:
            if self._change is None:
                self._catch_up()
            yield

    @contextmanager
    def editing(self) -> Iterator[Change]:
        """One atomic edit, of the doc and of the file's other tables. An inner edit joins the outer."""
        with self.file.lock:
            if self._change is not None:
                yield self._change
                return
            change = Change()
            try:
                with self.file.writing():
                    self._catch_up()
                    self._change = change
                    with self.doc.transaction():
                        yield change
                    for hook in self.before_commit:
                        hook(change)
                    for update in change.updates:
                        self._log(update)
            except BaseException:
                if change != Change():
                    self._start_afresh()  # a Y.Doc can't roll back, so read it again
                raise
            finally:
                self._change = None
            self.announce(change)

    def apply(self, update: bytes) -> None:
        """Take in a peer's update."""
        with self.file.lock:
            try:
                with self.editing():
                    may_collide, roots = self._nesting.check(update), self.maps | {"jobs": self.jobs}
                    with keeping_both(self.doc, roots, update) if may_collide else nullcontext():
                        self.doc.apply_update(update)
            except JobcacheError, KeyboardInterrupt, SystemExit:
                raise
            except BaseException as error:  # a panic in Yrs is no Exception, and has no class to import
                self._start_afresh()  # it may have changed the doc without telling
                raise BadInput(f"That is not a Yjs update: {error}") from error

    def _catch_up(self) -> None:
        if not (self.file.written_elsewhere() or self._behind):
            return
        self._change = change = Change(beyond_jobs=True, afresh=self._behind)
        try:
            for seq, update in self.file.run("select * from updates where seq > ? order by seq", self._seq):
                self.doc.apply_update(update)
                self._seq = seq
            for hook in self.on_catch_up:
                hook(change)
            self._behind = False
        except BaseException:
            self._start_afresh()
            raise
        finally:
            self._change = None
        self.announce(change)

    def _log(self, update: bytes) -> None:
        if (self._seq + 1) % COMPACT_EVERY == 0:
            self.file.run("delete from updates")
            update = self.doc.get_update()
        [(self._seq,)] = self.file.run("insert into updates (data) values (?) returning seq", update)

    def announce(self, change: Change) -> None:
        """Tell the listeners, unless nothing changed."""
        if change != Change():
            for listener in list(self.listeners):
                listener(change)

    def _note_update(self, event: TransactionEvent) -> None:
        assert self._change is not None, "the doc changes only inside editing()"
        self._change.updates.append(event.update)

    def _note_jobs(self, events: list[Any]) -> None:
        assert self._change is not None
        for event in events:
            self._change.jobs.update(event.path[:1] or event.keys)

    def _note_other(self, _events: list[Any]) -> None:
        assert self._change is not None
        self._change.beyond_jobs = True
