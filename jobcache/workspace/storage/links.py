"""Links. Holding one is the only permission that there is.

A link's key is the workspace's id, a dot and a secret. In an address it follows the `#`, which
browsers never send, so it stays out of logs and referrers.
"""

import secrets
from typing import Literal

from jobcache.contract import BadInput, JobcacheError
from jobcache.workspace.storage.document import Document

type Access = Literal["edit", "read"]


class WrongLink(JobcacheError):
    """The key opens no workspace here."""

    def __init__(self) -> None:
        super().__init__("This link is wrong, or was replaced. Ask someone in the workspace for the new one.")


class ReadOnly(JobcacheError):
    """The key is right, but may change nothing."""

    def __init__(self) -> None:
        super().__init__("This is a read-only link. Ask for the edit link, or download a copy.")


class Links:
    """The keys by name: "edit", "read", and one for each desktop app, under its device's handle."""

    def __init__(self, document: Document) -> None:
        self._document, self._file = document, document.file

    def __getitem__(self, name: str) -> str:
        return str(self._keys()[name])

    def holder(self, key: str) -> str:
        """The name under which this key was issued. Raises WrongLink if it is not current."""
        for name, held in self._keys().items():
            if secrets.compare_digest(held.encode(), key.encode(errors="replace")):
                return name
        raise WrongLink

    def access(self, key: str) -> Access:
        """What this key allows."""
        return "read" if self.holder(key) == "read" else "edit"

    def issue(self, name: str) -> str:
        """A new key under this name. The old one stops working at once."""
        key = f"{self._file.get('id')}.{secrets.token_urlsafe(24)}"
        with self._document.editing() as change:
            self._file.put("links", self._keys() | {name: key})
            change.beyond_jobs = True
        return key

    def withdraw(self, name: str) -> None:
        """End the key under this name."""
        with self._document.editing() as change:
            self._file.put("links", {held: key for held, key in self._keys().items() if held != name})
            change.beyond_jobs = True

    def _keys(self) -> dict[str, str]:
        return self._file.get("links") or {}


def address(server: str, key: str) -> str:
    """The link that opens a workspace in a browser."""
    return f"{server.rstrip('/')}/#{key}"


def split_address(link: str) -> tuple[str, str]:
    """The server and the key of a link, which may also name a view."""
    server, _, fragment = link.partition("#")
    if not fragment:
        raise BadInput("That link has no key. Copy all of it, with the part after the #.")
    return server, fragment.partition("/")[0]
