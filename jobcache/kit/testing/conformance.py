"""The acceptance list. A check's docstring says what must hold, and it yields each way that fails."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from jobcache.contract import Adapter, Discovery, Observation, Response, ids, normalize_url, sha256
from jobcache.contract.display import html_table
from jobcache.contract.urls import split_secret
from jobcache.contract.validation import first_problem
from jobcache.kit.base.adapter import BaseAdapter
from jobcache.kit.base.board import BoardAdapter
from jobcache.kit.program import ProgramAdapter
from jobcache.kit.testing import conduct
from jobcache.kit.testing.elsewhere import Elsewhere
from jobcache.kit.testing.fixtures import Fixture, changes
from jobcache.kit.testing.trial import LEASE, Trial, outcome_of, results_of

_BEYOND_THE_DOCK = re.compile(
    r"(jobcache\.(api|broker|cli|device|lab|query|store|trust|workspace)|boto3|duckdb|psycopg2?|sqlalchemy|sqlite3)(\.|$)"
)
_CREDENTIALS = re.compile(r"cookie|authorization|api-?key|token")
_UNSTEADY = {
    "now": "the clock",
    "today": "the clock",
    "utcnow": "the clock",
    "time.": "the clock",
    "random.": "chance",
    "random": "chance",
    "uuid4": "chance",
}
_IRRELEVANT = (
    b"<html><title>About us</title><body><nav><a href='/'>Home</a></nav><p>We use cookies.</p></html>"
)
_CHALLENGE = (
    b"<html><title>Just a moment...</title><body>Checking your browser before you go on.</body></html>"
)


def _answering(status: int, body: bytes | None = None) -> Callable[[Response], Response]:
    return lambda response: replace(response, status=status, body=response.body if body is None else body)


def addresses(trial: Trial) -> Iterator[str]:
    """Its patterns take its sources, its ads are in its scope, and an ad's URL lists that ad alone."""
    spec = trial.adapter.spec
    for fixture, result in zip(trial.fixtures, trial.results, strict=True):
        source = fixture.meta.source
        for url in result.get("discovered", {}).get("urls", ()):
            if source and not spec.in_scope(normalize_url(url), source):
                yield f"{fixture.name}: a broker would drop {url}. Add a pattern for it to `scope`."
                break
    for fixture in trial.friendly:
        url = fixture.meta.url or ""
        if why := never_chosen(trial.adapter, fixture.meta.source or url):
            yield f"{fixture.name}: {why}"
        if spec.takes(normalize_url(url)) and not spec.generic:
            found = trial.discover(fixture, url)
            if not isinstance(found, Discovery) or [*map(normalize_url, found.urls)] != [normalize_url(url)]:
                yield f"{fixture.name}: given an ad's URL, `discover` must list that alone. Is `ad_key` set?"


def never_chosen(adapter: Adapter, source: str) -> str | None:
    """Why no device would hand this source to the adapter, if none would."""
    url = normalize_url(split_secret(source)[0])
    delegated_to = isinstance(adapter, BoardAdapter) and (adapter.any_host or adapter.own_domain)
    if delegated_to or adapter.spec.takes(url):
        return None
    hint = " Patterns see URLs without their last slash." if adapter.spec.takes(f"{url}/") else ""
    return f"No pattern in `patterns` matches {url}, so no device would choose it.{hint}"


def schema(trial: Trial) -> Iterator[str]:
    """Its only output is a valid Observation, with known fields, true hashes and its lease's ids."""
    spec = trial.adapter.spec
    for seen in trial.seen:
        if outcome_of(seen.answer) == "adapter_error":
            yield f"{seen.fixture.name}: in place of an Observation it gave {seen.answer!r:.300}"
    for seen, observation in trial.observations:
        try:
            Observation.model_validate_json(observation.model_dump_json(warnings=False))
        except ValidationError as error:
            yield f"{seen.fixture.name}: {first_problem(error)}"
            continue
        url = seen.fixture.meta.url or ""
        due = {
            "observation_hash": observation.true_hash(),
            "url_hash": ids.url_hash(url),
            "ad_id": ids.ad_id(url, observation.language),
            "adapter_id": spec.id,
            "adapter_version": spec.version,
            "task_id": LEASE.task_id,
        }
        if wrong := [name for name, value in due.items() if getattr(observation, name) != value]:
            yield f"{seen.fixture.name}: wrong {', '.join(wrong)}."


def evidence(trial: Trial) -> Iterator[str]:
    """Each value cites evidence, and the evidence names the responses that were read."""
    for seen, observation in trial.observations:
        if bare := [name for name in observation.values if not observation.fields[name].evidence_ref_ids]:
            yield f"{seen.fixture.name}: {', '.join(bare)} cite no evidence."
        cited = {ref.hash for ref in observation.evidence_refs if ref.kind == "source-url"}
        if observation.status != "failed" and not (cited and cited <= seen.hashes):
            yield f"{seen.fixture.name}: its source-url evidence is not what it fetched through `env`."


def chunks(trial: Trial) -> Iterator[str]:
    """A chunk's hash and range fit its text. (The schema holds object refs to S3-compatible stores.)"""
    for seen, observation in trial.observations:
        for chunk in (*(observation.chunk_refs or ()), *(observation.search_chunks or ())):
            whole = observation.values.get(chunk.field or "")
            ranged = whole[chunk.start : chunk.end] if isinstance(whole, str) and chunk.end else None
            if any(text is not None and sha256(text) != chunk.text_hash for text in (chunk.text, ranged)):
                yield f"{seen.fixture.name}: the chunk {chunk.id} has another text than its hash says."


def dock(trial: Trial) -> Iterator[str]:
    """It stays behind the dock: no network, database, file, trust rule or workspace of its own."""
    _ = trial.results
    yield from (f"It {act}." for act in sorted(trial.acts))
    reached = {
        match[1] for name in conduct.names_in(trial.adapter) if (match := _BEYOND_THE_DOCK.match(name))
    }
    yield from (
        f"It uses {module}. An adapter needs only the contract and the kit." for module in sorted(reached)
    )


def credentials(trial: Trial) -> Iterator[str]:
    """It sends no cookie, and no credential but the device's API_KEY. It reads none from the environment."""
    _ = trial.results
    yield from (
        f"It sends the header {name}. For the user's own key, write API_KEY in its value."
        for name in sorted(trial.header_names)
        if _CREDENTIALS.search(name)
    )
    if conduct.names_in(trial.adapter) & {"environ", "getenv"}:
        yield "It reads environment variables, which differ between devices and may hold secrets."


def fixtures(trial: Trial) -> Iterator[str]:
    """It has a friendly fixture and a stale or irrelevant one, and gives what each expects."""
    if not trial.friendly:
        yield "No fixture is an open ad. Save one."
    ads_or_faults = {None, "ad", "partial", "not_recorded", "adapter_error"}
    if all(fixture.expected.get("outcome") in ads_or_faults for fixture in trial.fixtures):
        yield "No fixture ends as closed or as no ad. Save one of an ad that was taken down."
    for fixture, result in zip(trial.fixtures, trial.results, strict=True):
        if differing := changes(fixture.expected, result):
            yield f"{fixture.name}: not as expected: {', '.join(change.name for change in differing)}."


def lists(trial: Trial) -> Iterator[str]:
    """If it reads lists, a fixture has one with ads, so that this code has run too."""
    adapter = trial.adapter
    # A program must answer `discover` even if it reads only single ads.
    if adapter.spec.generic or isinstance(adapter, ProgramAdapter) or not isinstance(adapter, BaseAdapter):
        return
    has_listed = any(result.get("discovered", {}).get("urls") for result in trial.results)
    if type(adapter).discover is not BaseAdapter.discover and not has_listed:
        yield 'No fixture lists ads. Save one: save(adapter, "list", source=board, pages=1).'


def selectors(trial: Trial) -> Iterator[str]:
    """Each selector matches something in some fixture, which a mistyped one never does."""
    _ = trial.results
    for (field, selector), matched in trial.matches.items():
        if not matched:
            yield f"{selector!r}, for {field}, matches nothing. Correct it, or save a fixture that has it."


def stale(trial: Trial) -> Iterator[str]:
    """Where the source answers 404, 410 or with an irrelevant page, it finds no ad."""
    cases = {
        "404": _answering(404),
        "410": _answering(410),
        "an irrelevant page": _answering(200, _IRRELEVANT),
    }
    advice = 'Raise TaskFailure("closed", ...) for a 404, and "not_ad" where the ad\'s markup is missing.'
    yield from _spoiled(trial, cases, ("ad", "adapter_error"), advice)


def outages(trial: Trial) -> Iterator[str]:
    """A refusal, a challenge page or a blank answer closes no ad, erases no field and empties no list."""
    cases = {
        "403": _answering(403),
        "a challenge": _answering(200, _CHALLENGE),
        "nothing": _answering(200, b""),
    }
    advice = 'Close an ad only where the source says so. Otherwise raise TaskFailure("bad_response", ...).'
    yield from _spoiled(trial, cases, ("ad", "closed", "adapter_error"), advice)
    for fixture in trial.fixtures:
        if (source := fixture.meta.source) and fixture.expected.get("discovered", {}).get("urls"):
            found_in = {case: trial.discover(fixture, source, spoil) for case, spoil in cases.items()}
            if emptied := [case for case, found in found_in.items() if found == Discovery(complete=True)]:
                yield (
                    f"{fixture.name}: given {' or '.join(emptied)}, it says that the board has no ads. "
                    "Read the list with `rows_of` or `links_in`, which fail where it is missing."
                )


def _spoiled(
    trial: Trial, cases: Mapping[str, Callable[[Response], Response]], barred: Sequence[str], advice: str
) -> Iterator[str]:
    if not trial.friendly:
        yield "It can't be tried without a fixture of an open ad."
    for fixture in trial.friendly:
        wrong: dict[str, list[str]] = {}
        for case, spoil in cases.items():
            answer = trial.observe(fixture, spoil).answer
            if (outcome := outcome_of(answer)) in barred:
                said = {"ad": "gives an open ad", "closed": "closes the ad"}.get(outcome)
                wrong.setdefault(said or f"fails with {answer!r:.120}", []).append(case)
        for said, where in wrong.items():
            yield f"{fixture.name}: given {' or '.join(where)}, it {said}. {advice}"


def determinism(trial: Trial) -> Iterator[str]:
    """Two runs give the same cells, also in another process. Otherwise honest devices would disagree."""
    for cause in sorted({_UNSTEADY[name] for name in conduct.names_in(trial.adapter) & _UNSTEADY.keys()}):
        yield f"Its code depends on {cause}. Count dates from the response's `fetched_at`."
    first = trial.results
    runs = {"a second run": [trial.result(fixture) for fixture in trial.fixtures]}
    if trial.elsewhere and first and first == runs["a second run"]:
        try:
            where = "another process, where sets have another order and the time zone differs"
            runs[where] = trial.elsewhere.run(results_of, trial.adapter, trial.fixtures)
        except Exception as error:
            yield f"It can't be run in another process: {error!r:.300}"
    for where, results in runs.items():
        for fixture, before, after in zip(trial.fixtures, first, results, strict=True):
            if differing := changes(before, after):
                yield f"{fixture.name}: {', '.join(change.name for change in differing)} changed in {where}."


CHECKS = {
    rule.__name__: rule
    for rule in (
        addresses,
        schema,
        evidence,
        chunks,
        dock,
        credentials,
        fixtures,
        lists,
        selectors,
        stale,
        outages,
        determinism,
    )
}


@dataclass(frozen=True, repr=False)
class Conformance:
    """The findings of every check. It is true if there are none."""

    adapter: str
    problems: dict[str, list[str]]  # by check

    @property
    def failed(self) -> list[str]:
        """The names of the checks that found something."""
        return [name for name, problems in self.problems.items() if problems]

    def __bool__(self) -> bool:
        return not self.failed

    @property
    def headline(self) -> str:
        if self.failed:
            return f"{self.adapter} fails {len(self.failed)} of {len(self.problems)} checks."
        return f"{self.adapter} passes all {len(self.problems)} checks."

    def __repr__(self) -> str:
        lines = (f"{name}: {problem}" for name in self.failed for problem in self.problems[name])
        return "\n".join([self.headline, *lines])

    def _repr_html_(self) -> str:
        rows: list[Sequence[Any]] = [
            ("✗ FAILS", name, problem) for name in self.failed for problem in self.problems[name][:10]
        ]
        rows += [("✓", name, CHECKS[name].__doc__) for name in self.problems if name not in self.failed]
        return html_table(self.headline, ("", "check", "finding"), rows)


def check(adapter: Adapter, cases: Sequence[Fixture]) -> Conformance:
    """Run every check on an adapter and its fixtures."""
    with closing(Elsewhere()) as elsewhere:
        trial = Trial(adapter, cases, elsewhere)
        problems = {name: list(rule(trial)) for name, rule in CHECKS.items()}
    return Conformance(f"{adapter.spec.id} {adapter.spec.version}", problems)
