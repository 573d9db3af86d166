"""Commands for the shared side. One is queued in the same transaction as the edit that calls for it."""

import json
import time
from typing import Any, Literal, NamedTuple

from jobcache.contract import sha256
from jobcache.workspace.storage.file import WorkspaceFile

type Kind = Literal["track", "ensure", "export_candidate", "revoke"]

FIRST_WAIT = 30
LONGEST_WAIT = 6 * 3600


class Command(NamedTuple):
    """One thing to do on the shared side. Its id is its kind and its subject."""

    id: str
    kind: Kind
    input: Any
    input_hash: str
    attempts: int

    @property
    def subject(self) -> str:
        """The URL or handle that it is about."""
        return self.id.partition(" ")[2]


class Outbox:
    """The commands that have yet to succeed."""

    def __init__(self, file: WorkspaceFile) -> None:
        self._file = file

    def __len__(self) -> int:
        return int(self._file.run("select count(*) from outbox")[0][0])

    def put(self, kind: Kind, subject: str, input: Any = None) -> None:
        """Queue a command. The same one again changes nothing; another for that subject replaces it."""
        text = json.dumps(input)
        self._file.run(
            """insert into outbox (id, kind, input, input_hash) values (?, ?, ?, ?) on conflict do update
            set input = excluded.input, input_hash = excluded.input_hash, attempts = 0, due = 0
            where input_hash != excluded.input_hash""",
            *(f"{kind} {subject}", kind, text, sha256(text)),
        )

    def cancel(self, kind: Kind, subject: str) -> None:
        self._file.run("delete from outbox where id = ?", f"{kind} {subject}")

    def waiting(self, *kinds: Kind, due_by: float = float("inf")) -> list[Command]:
        """The commands of these kinds that are due by this time, oldest first."""
        rows = self._file.run(
            """select id, kind, input, input_hash, attempts from outbox
            where due <= ? and kind in (select value from json_each(?)) order by rowid""",
            *(due_by, json.dumps(kinds)),
        )
        return [Command(id, kind, json.loads(text), *rest) for id, kind, text, *rest in rows]

    def holds(self, command: Command) -> bool:
        """Whether a command is still queued, and was not cancelled meanwhile."""
        return bool(self._file.run("select 1 from outbox where id = ?", command.id))

    def any_due(self) -> bool:
        return bool(self._file.run("select 1 from outbox where due <= ? limit 1", time.time()))

    def finish(self, command: Command) -> None:
        """Remove a command, unless another replaced it while it ran."""
        self._file.run("delete from outbox where id = ? and input_hash = ?", command.id, command.input_hash)

    def postpone(self, command: Command, error: str) -> None:
        """Try a command again later. The wait doubles with each attempt."""
        due = time.time() + min(FIRST_WAIT * 2 ** min(command.attempts, 20), LONGEST_WAIT)
        self._file.run(
            "update outbox set attempts = attempts + 1, due = ?, error = ? where id = ? and input_hash = ?",
            *(due, error, command.id, command.input_hash),
        )
