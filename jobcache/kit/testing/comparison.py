"""One version of an adapter against another, across its fixtures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any, NamedTuple

from jobcache.contract import FIELDS, Adapter
from jobcache.contract.display import html_table
from jobcache.kit.testing.fixtures import Change, Fixture, Result, changes

MAX_SHOWN = 100


class Fill(NamedTuple):
    """The share of ads in which a field has a value, and the number of fixtures in which it changed."""

    old: float
    new: float
    changed: int


@dataclass(frozen=True, repr=False)
class Comparison:
    """How two versions of an adapter differ on its fixtures."""

    headline: str
    fill: dict[str, Fill]  # by field
    changes: dict[str, list[Change]]  # by fixture, where there are any
    needs_new_version: bool  # the same bytes give other cells, under the same version

    def __repr__(self) -> str:
        rates = (f"{name:17}{fill.old:5.0%} → {fill.new:4.0%}" for name, fill in self.fill.items())
        return "\n".join(
            [self.headline, *rates, *(f"{case} {name}: {a} → {b}" for case, name, a, b in self._rows)]
        )

    def _repr_html_(self) -> str:
        rates = [
            (
                name,
                f"{old:.0%}",
                f"{new:.0%}",
                "▲" if new > old else "▼ lost" if new < old else "",
                changed or "",
            )
            for name, (old, new, changed) in sorted(self.fill.items(), key=lambda item: not item[1].changed)
        ]
        changed = (
            html_table(self.headline, ("fixture", "field", "old", "new"), self._rows) if self.changes else ""
        )
        caption = "Share of ads with a value" if changed else self.headline
        return changed + html_table(caption, ("field", "old", "new", "", "changed"), rates)

    @property
    def _rows(self) -> list[tuple[str, str, str, str]]:
        found = [(case, change) for case, some in self.changes.items() for change in some][:MAX_SHOWN]
        return [(case, change.name, *differing_parts(change)) for case, change in found]


def differing_parts(change: Change) -> tuple[str, str]:
    """Both values, from shortly before they part, so that a change deep in a description shows."""
    old, new = ("(none)" if value is None else str(value) for value in (change.old, change.new))
    start = max(len(commonprefix([old, new])) - 40, 0)  # noqa: RUF071 (texts, not paths)
    return _window(old, start), _window(new, start)


def _window(text: str, start: int) -> str:
    return "…" * (start > 0) + text[start : start + 160] + "…" * (len(text) > start + 160)


def compare(new: Adapter, old: Adapter | None, fixtures: Sequence[Fixture]) -> Comparison:
    """Without an `old` adapter, what the fixtures expect stands for it."""
    before = [fixture.run(old) if old else fixture.expected for fixture in fixtures]
    after = [fixture.run(new) for fixture in fixtures]
    differing = {
        fixture.folder.name: found
        for fixture, was, now in zip(fixtures, before, after, strict=True)
        if (found := changes(was, now))
    }
    changed = Counter(change.name for found in differing.values() for change in found)
    # An ad that one version no longer reads counts against that version's rates.
    ads = sum("fields" in was or "fields" in now for was, now in zip(before, after, strict=True))
    had, has = _filled(before), _filled(after)
    fill = {
        name: Fill(had[name] / ads, has[name] / ads, changed[name]) for name in FIELDS if name in had | has
    }
    versions = {old.spec.version} if old else {fixture.meta.adapter_version for fixture in fixtures}
    unraised = bool(differing) and new.spec.version in versions
    rival = f"version {old.spec.version}" if old else "what is expected"
    headline = (
        f"{new.spec.id} {new.spec.version} against {rival}: "
        f"{len(differing)} of {len(fixtures)} fixtures changed."
    )
    advice = " If that version is released, raise `version`, or devices will disagree." if unraised else ""
    return Comparison(headline + advice, fill, differing, unraised)


def _filled(results: Sequence[Result]) -> Counter[Any]:
    return Counter(name for result in results for name in result.get("fields", ()))
