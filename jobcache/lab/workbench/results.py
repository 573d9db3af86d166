"""What the workbench's calls return. Each says first whether its data was live or replayed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any, NamedTuple, Self

from jobcache.contract import AdapterSpec, Discovery, Observation, TaskFailure
from jobcache.contract.display import html_table
from jobcache.kit.recording import Recorder, Replay
from jobcache.kit.testing.comparison import differing_parts
from jobcache.kit.testing.fixtures import Change, Fixture, Result, flattened
from jobcache.kit.testing.trial import outcome_of

MAX_URLS_SHOWN = 10
GOOD, WARN, BAD, PLAIN = "#2e8b68", "#d99a2b", "#c8503f", "#8b95a1"


def banner(text: str, colour: str) -> str:
    """One line of text as a coloured bar, in HTML."""
    style = f"border-left:4px solid {colour};background:{colour}18;padding:5px 10px;margin:4px 0"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{escape(text)}</div>'


class Origin(NamedTuple):
    """Where a result's responses came from."""

    live: bool  # whether anything was fetched
    text: str

    @classmethod
    def of(cls, transport: Replay) -> Self:
        return cls(isinstance(transport, Recorder) and bool(transport.fetched), transport.summary)

    @property
    def html(self) -> str:
        return banner(self.text, WARN if self.live else PLAIN)


@dataclass(frozen=True, repr=False)
class Observed:
    """One ad as an adapter read it, or why there is none."""

    spec: AdapterSpec
    url: str
    answer: Observation | TaskFailure | None
    origin: Origin
    caution: str | None
    unmatched: Sequence[tuple[str, str]] = ()  # each field whose selector matched nothing, with the selector

    @property
    def outcome(self) -> str:
        """ "ad", "partial", "passed", or the failure's code, such as "closed"."""
        return outcome_of(self.answer)

    @property
    def observation(self) -> Observation | None:
        return self.answer if isinstance(self.answer, Observation) else None

    @property
    def values(self) -> dict[str, Any]:
        return self.observation.values if self.observation else {}

    def __repr__(self) -> str:
        values = (f"  {name}: {value!r:.100}" for name, value in self.values.items())
        return "\n".join([self.origin.text, *(text for text, _ in self._remarks()), *values])

    def _repr_html_(self) -> str:
        table = self.observation._repr_html_() if self.observation and self.values else ""
        return self.origin.html + "".join(banner(*remark) for remark in self._remarks()) + table

    def _remarks(self) -> Iterator[tuple[str, str]]:
        match self.answer:
            case None:
                yield f"passed: {self.spec.id} returned None, which says that the URL is not its own.", WARN
            case TaskFailure(code=code, message=message):
                yield f"{code}: {message}", BAD
            case Observation(errors=errors, status=status):
                yield from ((f"{e.code}: {e.message}", GOOD if status == "failed" else WARN) for e in errors)
                if status != "failed" and "title" not in self.values:
                    yield "This counts as an open ad, but has no title.", WARN
        for field, selector in self.unmatched:
            yield f"{selector!r}, for {field}, matched nothing.", WARN
        if self.caution:
            yield self.caution, WARN


@dataclass(frozen=True, repr=False)
class Discovered:
    """A source's list as an adapter read it, or why there is none."""

    spec: AdapterSpec
    source: str
    answer: Discovery | TaskFailure
    origin: Origin
    caution: str | None

    @property
    def urls(self) -> list[str]:
        return self.answer.urls if isinstance(self.answer, Discovery) else []

    @property
    def headline(self) -> str:
        found, name = self.answer, self.spec.id
        if isinstance(found, TaskFailure):
            return f"{found.code}: {found.message}"
        if found.delegate:
            return f"{name} hands {found.delegate.url} to the adapter {found.delegate.adapter_id}."
        if self.urls == [self.source]:
            return f"{name} takes this address for one ad, and not for a list."
        whole = "The list is complete." if found.complete else found.note or "There may be more."
        return f"{name} found {len(self.urls):,} ad{'s' * (len(self.urls) != 1)}. {whole}"

    def __repr__(self) -> str:
        return "\n".join(
            filter(None, [self.origin.text, self.caution, self.headline, *self.urls[:MAX_URLS_SHOWN]])
        )

    def _repr_html_(self) -> str:
        top = self.origin.html + (banner(self.caution, WARN) if self.caution else "")
        if isinstance(self.answer, TaskFailure):
            return top + banner(self.headline, BAD)
        return top + html_table(self.headline, (), [(url,) for url in self.urls[:MAX_URLS_SHOWN]])


@dataclass(frozen=True, repr=False)
class Saved:
    """A saved fixture, and how the adapter's result differs from what it expects."""

    fixture: Fixture
    result: Result
    changes: Sequence[Change]  # from what the fixture expected before
    accepted: bool
    origin: Origin

    @property
    def headline(self) -> str:
        folder, said = self.fixture.folder, flattened(self.result)
        place = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
        if self.changes and not self.accepted:
            return f"{place} expects something else, and keeps that. If the new is right, pass accept=True."
        outcome = said.pop("outcome", None)
        gives = f"the outcome `{outcome}`" if outcome else "the list"
        more = f" and {len(said)} more values" if outcome and said else ""
        return f"Saved {place}. Its expected.json holds {gives}{more}."

    def __repr__(self) -> str:
        rows = (f"  {name}: {old} → {new}" for name, old, new in self._rows())
        return "\n".join([self.origin.text, self.headline, *rows])

    def _repr_html_(self) -> str:
        colour = WARN if self.changes and not self.accepted else GOOD
        table = html_table("", ("field", "expected", "new"), self._rows()) if self.changes else ""
        return self.origin.html + banner(self.headline, colour) + table

    def _rows(self) -> list[tuple[str, str, str]]:
        return [(change.name, *differing_parts(change)) for change in self.changes]
