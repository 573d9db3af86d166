"""ParsedAd: what an adapter has read so far, each value with its evidence."""

from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from jobcache.contract import TaskError, TaskFailure, field_spec
from jobcache.kit.base.nodes import Evidence, Node
from jobcache.kit.base.rows import root_of

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

    from jobcache.kit.html.document import Document

PAY_FIGURES = ("salary_min", "salary_max")
PAY = (*PAY_FIGURES, "salary_currency", "salary_period", "salary")


class Claim(NamedTuple):
    """What an adapter says of one field. It becomes a cell."""

    kind: Literal["value", "unknown", "empty", "redacted"]
    value: Any  # for the other kinds, the reason
    evidence: Evidence | None = None
    relative: bool = False  # a date counted from the fetch


class ParsedAd:
    """An ad's fields, before the envelope makes an Observation of them.

    >>> ad = ParsedAd()
    >>> ad.set("title", "  Baker ", "h1")
    >>> ad.set("salary_min", -3)
    >>> ad.values, [error.field for error in ad.errors]
    ({'title': 'Baker'}, ['salary_min'])
    """

    def __init__(self) -> None:
        self.claims: dict[str, Claim] = {}
        self.errors: list[TaskError] = []
        self.partial = False

    def __contains__(self, name: str) -> bool:
        return name in self.claims

    def __repr__(self) -> str:
        return f"ParsedAd({', '.join(f'{name}={value!r:.60}' for name, value in self.values.items())})"

    @property
    def values(self) -> dict[str, Any]:
        """The fields that hold a value."""
        return {name: claim.value for name, claim in self.claims.items() if claim.kind == "value"}

    def get(self, name: str) -> Any:
        """A field's value, or None."""
        claim = self.claims.get(name)
        return claim.value if claim and claim.kind == "value" else None

    def evidence(self, name: str) -> Evidence | None:
        return claim.evidence if (claim := self.claims.get(name)) else None

    def set(
        self, name: str, value: Any, evidence: Evidence | Node | str | None = None, *, relative: bool = False
    ) -> None:
        """Give a field its value. A blank is ignored, and a bad value is dropped with an error."""
        spec = field_spec(name)
        if _is_blank(value):
            return
        try:
            self.claims[name] = Claim("value", spec.normalize(value), _cite(evidence), relative)
        except (ValueError, TypeError) as error:
            self.reject(name, str(error))

    def fill(
        self, name: str, value: Any, evidence: Evidence | Node | str | None = None, *, relative: bool = False
    ) -> None:
        """Like `set`, unless the field has a cell already."""
        if name not in self.claims:
            self.set(name, value, evidence, relative=relative)

    def take(self, node: Node, **paths: str) -> None:
        """Fill fields from the source's keys, reading its spelling of dates, numbers and terms."""
        for name, path in paths.items():
            found = node[path]
            self.read(name, found.plain, found)

    def select(self, part: Document | Node | LexborNode, **selectors: str) -> None:
        """Like `take`, from the first match of each selector in a page, or in one row of its list.

        A selector is CSS (`h1`), an attribute (`time @datetime`), an XPath (`//h1`, or `./td[2]` in a
        row), or the value beside one of some labels (`label=Location|City`).
        """
        from jobcache.kit.html import select
        from jobcache.kit.text import html_to_text

        root, page = root_of(part)
        for name, selector in selectors.items():
            field_spec(name)
            found = root and select.select(root, selector)
            if (matches := select.matches.get()) is not None:
                matches[name, selector] = bool(found) or matches.get((name, selector), False)
            if found:
                as_text = found.is_markup and name != "description_html"
                value = html_to_text(found.value) if as_text else found.value
                if page and selector.endswith(("@href", "@src")):
                    value = page.absolute(value) or ""
                self.read(name, value, Evidence("html", selector), page.fetched_at if page else None)

    def read(
        self,
        name: str,
        value: Any,
        evidence: Evidence | Node | str | None = None,
        fetched_at: datetime | None = None,
    ) -> None:
        """Like `fill`, from a source's own spelling. Given `fetched_at`, a date may be "3 days ago"."""
        spec = field_spec(name)
        if name in self.claims or _is_blank(value):
            return
        try:
            is_short = type(value) is str and len(value) < 80
            normalized = (_read_short if is_short else _read)(name, value)
        except (ValueError, TypeError, OverflowError) as error:
            from jobcache.kit.dates import relative_date

            if spec.type == "date" and fetched_at and (day := relative_date(str(value), fetched_at)):
                self.set(name, day, evidence, relative=True)
            else:
                self.reject(name, str(error))
            return
        if normalized is not None:
            own = [*normalized] if type(normalized) is list else normalized  # the cache keeps its list
            self.claims[name] = Claim("value", own, _cite(evidence))

    def merge(self, other: ParsedAd) -> None:
        """Fill gaps from another reading of the ad. Two different statements of pay are never mixed."""
        ours = {name: self.get(name) for name in PAY_FIGURES if name in self}
        other_pay = any(name in other for name in PAY_FIGURES) and (
            any(other.get(name) != figure for name, figure in ours.items())
        )
        for name, claim in other.claims.items():
            if not (other_pay and name in PAY):
                self.claims.setdefault(name, claim)
        self.errors += other.errors
        self.partial |= other.partial

    def empty(
        self, name: str, reason: str | None = None, evidence: Evidence | Node | str | None = None
    ) -> None:
        """Claim that the ad has no such value."""
        self._claim(name, Claim("empty", reason, _cite(evidence)))

    def redact(self, name: str, reason: str | None = None) -> None:
        """Say that the value is withheld."""
        self._claim(name, Claim("redacted", reason))

    def unknown(self, name: str, reason: str | None = None) -> None:
        """Cast no vote on a field, and keep it from being filled from the ad's prose."""
        self._claim(name, Claim("unknown", reason))

    def drop(self, name: str) -> None:
        """Forget a field, so that it may be filled again."""
        self.claims.pop(name, None)

    def reject(self, name: str, why: str) -> None:
        """Drop a bad value, and say why."""
        self.drop(name)
        error = TaskFailure("bad_field", f"{name} was dropped: {why}").error
        self.errors.append(error.model_copy(update={"field": name}))

    def missed(self, failure: TaskFailure) -> None:
        """Part of the ad could not be fetched, so what is left out may still be there."""
        if failure.retry_after is not None:
            raise failure  # the device must hear of a wait, and will read the whole ad after it
        self.errors.append(failure.error)
        self.partial = True

    def _claim(self, name: str, claim: Claim) -> None:
        field_spec(name)
        self.claims[name] = claim


def _read(name: str, value: Any) -> Any:
    from jobcache.kit import spellings  # imported late, so that adapters load quickly

    spelled = spellings.read(name, value)
    return None if _is_blank(spelled) else field_spec(name).normalize(spelled)


# A board's ads repeat their employer, places, terms and dates, so each spelling is read once.
_read_short = lru_cache(maxsize=4096)(_read)


def _is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == []


def _cite(evidence: Evidence | Node | str | None) -> Evidence | None:
    locator = evidence.path if isinstance(evidence, Node) else evidence
    if isinstance(locator, str):
        return Evidence("json" if locator.startswith("$") else "html", locator)
    return locator
