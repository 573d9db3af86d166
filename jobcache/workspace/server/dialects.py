"""What is said on the websockets: the y-websocket protocol, and two more kinds of message for the page."""

from typing import Any

import msgspec
from pycrdt import (
    Decoder,
    YMessageType,
    YSyncMessageType,
    create_sync_message,
    create_update_message,
    write_message,
)

from jobcache.contract import BadInput
from jobcache.workspace.core import Workspace
from jobcache.workspace.jobs.pay import comparable_pay
from jobcache.workspace.storage.document import Change
from jobcache.workspace.storage.nesting import OutOfOrder

# The first byte of the page's own messages. page/data/connection.js has the other end.
NEWS, RECEIPT = b"\x64", b"\x65"
_PERMISSION_DENIED = b"\x02\x00" + write_message(b"This is a read-only link.")
# What the page shows of each ad. It asks for a description when its job is opened.
_LISTED = (
    "title", "organization", "location", "locality", "country_code", "remote", "employment_type", "language",
    "salary", "salary_min", "salary_max", "salary_currency", "salary_period", "workload", "posted_at",
    "valid_through",
)  # fmt: skip


class YjsDialect:
    """One client's side of y-websocket. Each method returns the messages to send, and runs on a thread."""

    def __init__(self, workspace: Workspace, key: str) -> None:
        self._document = workspace.document
        self._may_edit = workspace.links.access(key) == "edit"

    def greet(self) -> list[bytes]:
        """Ask for what the client has and we lack."""
        return self._ask()

    def _ask(self) -> list[bytes]:
        with self._document.reading():
            return [create_sync_message(self._document.doc)] if self._may_edit else []

    def answer(self, message: bytes) -> list[bytes]:
        """Take in a message from the client."""
        if message[:1] == bytes([YMessageType.AWARENESS]):
            if not self._may_edit:
                return [message]  # the client takes its echo as a sign of life
            self._document.announce(Change(awareness=message))
        elif message[:1] == bytes([YMessageType.SYNC]):
            try:
                return self._sync(YSyncMessageType(message[1]), Decoder(message[2:22]), message[2:])
            except ValueError, IndexError, RuntimeError:
                raise BadInput("That is not a Yjs sync message.") from None
        return []

    def _sync(self, kind: YSyncMessageType, head: Decoder, rest: bytes) -> list[bytes]:
        length = head.read_var_uint()
        payload = rest[head.i0 : head.i0 + length]
        if kind == YSyncMessageType.SYNC_STEP1:
            with self._document.reading():
                missing = self._document.doc.get_update(payload)
            return [bytes([YMessageType.SYNC, YSyncMessageType.SYNC_STEP2]) + write_message(missing)]
        if not self._may_edit:
            return [_PERMISSION_DENIED]
        try:
            self._document.apply(payload)
        except OutOfOrder:
            if kind == YSyncMessageType.SYNC_STEP2:
                raise
            return self._ask()  # the client answers with all that we lack
        return []

    def tell(self, changes: list[Change]) -> list[bytes]:
        """Pass on what anyone changed."""
        updates = [create_update_message(update) for change in changes for update in change.updates]
        return updates + [change.awareness for change in changes if change.awareness]


class PageDialect(YjsDialect):
    """The page is a Yjs client that needs two more things.

    NEWS is JSON, with what the document lacks: the ads, and what the link allows. A RECEIPT is sent back
    as it came. Messages are handled in order, so its return shows that all edits before it are on the disk.
    """

    def __init__(self, workspace: Workspace, key: str) -> None:
        super().__init__(workspace, key)
        self._workspace = workspace
        self._told: dict[str, dict[str, Any]] = {}

    def greet(self) -> list[bytes]:
        tracker = self._workspace.tracker
        self._told = {row["job_id"]: self._ad(row) for row in tracker.rows() + tracker.removed()}
        return [*super().greet(), self._news(self._told, whole=True, beyond_jobs=True)]

    def answer(self, message: bytes) -> list[bytes]:
        return [message[:16]] if message[:1] == RECEIPT else super().answer(message)

    def tell(self, changes: list[Change]) -> list[bytes]:
        rows = map(self._workspace.tracker.find, {job_id for change in changes for job_id in change.jobs})
        ads = {
            row["job_id"]: ad
            for row in rows
            if row and (ad := self._ad(row)) != self._told.get(row["job_id"])
        }
        self._told |= ads
        beyond_jobs = any(change.beyond_jobs for change in changes)
        news = [self._news(ads, whole=False, beyond_jobs=beyond_jobs)] if ads or beyond_jobs else []
        return news + super().tell(changes)

    def _ad(self, row: dict[str, Any]) -> dict[str, Any]:
        projection = self._workspace.tracker.projections[row["url"]]
        ad = {name: projection.values.get(name) for name in _LISTED} | {
            "origin": projection.origin,
            "closed": projection.closed or None,
            "problem": projection.problem,
            "version": projection.version and projection.version[:8],
            "comparable_pay": comparable_pay(row, self._workspace.gateway.read_pay),
        }
        return {name: value for name, value in ad.items() if value is not None}

    def _news(self, ads: dict[str, Any], **flags: bool) -> bytes:
        access, problem = "edit" if self._may_edit else "read", self._workspace.synchronizer.problem
        news = {"ads": ads, "access": access, "problem": problem, **flags}
        return NEWS + write_message(msgspec.json.encode(news))
