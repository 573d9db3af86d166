"""The CV and letter quarries: everything that one might say, per language, in sections of entries."""

import secrets
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from jobcache.contract import FIELDS, BadInput
from jobcache.workspace.storage.document import Document
from jobcache.workspace.storage.inputs import Input, Label, NotFound, Prose, checked, salvaged
from jobcache.workspace.storage.shapes import Revision, child, plain, put, put_text

MAX_ENTRIES = 1000

type Kind = Literal["cv", "cl"]
Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class Place(Input):
    """Which quarry is meant."""

    kind: Kind
    language: Annotated[str, BeforeValidator(FIELDS["language"].normalize)]


class EntryChanges(Input):
    """Values of an entry to change. Only the given keys are."""

    section: Label = Field(default="Experience", description="Such as Experience, Skills or Opening.")
    title: Title = ""
    text: Prose | Revision = ""
    pinned: bool = Field(default=False, description="Always used, ahead of the ranked entries.")
    position: float = 0


class Entry(EntryChanges):
    """One thing that a CV or letter might say."""

    entry_id: str
    text: str = ""


class Quarry:
    """The master CV or letter in one language."""

    def __init__(self, document: Document, kind: str, language: str) -> None:
        place = checked(Place, {"kind": kind, "language": language})
        self._document, self._root, self.language = document, f"{place.kind}_profile", place.language

    def entries(self) -> list[Entry]:
        """Every entry, in order."""
        with self._document.reading():
            tree = plain(plain(self._document.maps[self._root].get(self.language)).get("tree"))
        entries = (salvaged(Entry, plain(values) | {"entry_id": key}) for key, values in tree.items())
        return sorted(filter(None, entries), key=lambda entry: (entry.position, entry.entry_id))

    def entry(self, entry_id: str) -> Entry:
        for entry in self.entries():
            if entry.entry_id == entry_id:
                return entry
        raise NotFound(f"This quarry has no entry {entry_id[:40]!r}.")

    def add(self, section: str, title: str = "", text: str = "", *, pinned: bool = False) -> str:
        """Put an entry at the end, and return its id."""
        entry_id = f"entry_{secrets.token_hex(6)}"
        with self._document.editing():
            if len(entries := self.entries()) >= MAX_ENTRIES:
                raise BadInput(f"A quarry holds up to {MAX_ENTRIES:,} entries.")
            position = entries[-1].position + 1 if entries else 0
            values = {"section": section, "title": title, "text": text, "pinned": pinned}
            self._write(entry_id, values | {"position": position})
        return entry_id

    def set(self, entry_id: str, /, **values: Any) -> None:
        """Change an entry's `section`, `title`, `text`, `pinned` or `position`."""
        with self._document.editing():
            self.entry(entry_id)
            self._write(entry_id, values)

    def remove(self, entry_id: str) -> None:
        with self._document.editing():
            self.entry(entry_id)
            del self._tree()[entry_id]

    def _write(self, entry_id: str, values: dict[str, Any]) -> None:
        changes = checked(EntryChanges, values)
        entry = child(self._tree(), entry_id)
        for name in changes.model_fields_set:
            (put_text if name == "text" else put)(entry, name, getattr(changes, name))

    def _tree(self) -> Any:
        return child(child(self._document.maps[self._root], self.language), "tree")


def languages(document: Document, kind: Kind) -> list[str]:
    """The languages in which this quarry has entries."""
    with document.reading():
        quarries = plain(document.maps[f"{kind}_profile"])
    held = (
        salvaged(Place, {"kind": kind, "language": key})
        for key, q in quarries.items()
        if plain(q).get("tree")
    )
    return sorted({place.language for place in held if place})
