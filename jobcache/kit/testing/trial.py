"""An adapter on trial: run on its fixtures as a device would run it, and watched."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from jobcache.contract import Adapter, Discovery, Observation, ObservationOptions, Response, TaskFailure
from jobcache.kit.html import select
from jobcache.kit.program import ProgramAdapter
from jobcache.kit.testing import conduct
from jobcache.kit.testing.elsewhere import Elsewhere
from jobcache.kit.testing.fixtures import Fixture, FixtureEnv, Result, read

LEASE = ObservationOptions(task_id="conformance", device_id="conformance")


class Seen(NamedTuple):
    """One call of `observe` on a fixture."""

    fixture: Fixture
    answer: object  # what `observe` returned or raised
    hashes: set[str]  # of the bodies that it was given


class Trial:
    """What the conformance checks share: each run of the adapter, and what it did meanwhile."""

    def __init__(
        self, adapter: Adapter, fixtures: Sequence[Fixture], elsewhere: Elsewhere | None = None
    ) -> None:
        self.adapter, self.fixtures, self.elsewhere = adapter, fixtures, elsewhere
        self.acts: set[str] = set()
        self.header_names: set[str] = set()
        self.matches: dict[tuple[str, str], bool] = {}  # whether each field's selector ever matched

    @cached_property
    def results(self) -> list[Result]:
        """What the adapter makes of each fixture."""
        with select.matches.set(self.matches):
            return [self.result(fixture) for fixture in self.fixtures]

    @cached_property
    def seen(self) -> list[Seen]:
        """Each fixture's ad, read once."""
        return [self.observe(fixture) for fixture in self.fixtures if fixture.meta.url]

    @property
    def observations(self) -> list[tuple[Seen, Observation]]:
        return [(seen, seen.answer) for seen in self.seen if isinstance(seen.answer, Observation)]

    @property
    def friendly(self) -> list[Fixture]:
        """The fixtures of open ads."""
        return [fixture for fixture in self.fixtures if fixture.expected.get("outcome") == "ad"]

    def result(self, fixture: Fixture) -> Result:
        """One more run on a fixture. An exception becomes its outcome."""
        try:
            with self._watched(fixture.env()) as env:
                return read(self.adapter, env, fixture.meta.url)
        except Exception as error:
            return {"outcome": f"raised {type(error).__name__}: {error}"}

    def observe(self, fixture: Fixture, spoil: Callable[[Response], Response] | None = None) -> Seen:
        """Read a fixture's ad. `spoil` may alter each response first."""
        hashes: set[str] = set()

        def served(response: Response) -> Response:
            response = spoil(response) if spoil else response
            hashes.add(response.content_hash)
            return response

        try:
            with self._watched(FixtureEnv(fixture, served)) as env:
                return Seen(fixture, self.adapter.observe(fixture.meta.url or "", env, LEASE), hashes)
        except Exception as error:
            return Seen(fixture, error, hashes)

    def discover(
        self, fixture: Fixture, source: str, spoil: Callable[[Response], Response] | None = None
    ) -> Discovery | Exception:
        """List a source from a fixture's responses, which `spoil` may alter first."""
        env = FixtureEnv(fixture, spoil)
        env.source = source
        try:
            with self._watched(env):
                return self.adapter.discover(source, env)
        except Exception as error:
            return error

    @contextmanager
    def _watched(self, env: FixtureEnv) -> Iterator[FixtureEnv]:
        try:
            with conduct.watching(self.acts, may_start_programs=isinstance(self.adapter, ProgramAdapter)):
                yield env
        finally:
            self.header_names |= env.header_names


def results_of(adapter: Adapter, fixtures: Sequence[Fixture]) -> list[Result]:
    """A whole trial's results, as a function that another process can be sent."""
    return Trial(adapter, fixtures).results


def outcome_of(answer: object) -> str:
    """ "ad", "partial", "passed", a failure's code, or "adapter_error" for what a device can't use."""
    if isinstance(answer, Observation):
        return {"success": "ad", "partial": "partial"}.get(answer.status) or answer.errors[-1].code
    if isinstance(answer, TaskFailure):
        return answer.code
    return "passed" if answer is None else "adapter_error"
