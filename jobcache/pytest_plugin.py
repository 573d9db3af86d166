"""How pytest finds fixtures, in any project: a result for each field and each conformance check.

pytest loads this wherever jobcache is installed, so it imports the kit only once it meets a fixture.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from jobcache.contract import Adapter
    from jobcache.kit.testing import Elsewhere, Trial
    from jobcache.kit.testing.fixtures import Fixture, Result

_ELSEWHERE: pytest.StashKey[Elsewhere] = pytest.StashKey()
_HOW_TO_ACCEPT = "If the new result is right, run pytest with --accept-fixtures."


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("jobcache").addoption(
        "--accept-fixtures",
        action="store_true",
        help="Rewrite the expected.json of each selected adapter fixture with today's result.",
    )


def pytest_collect_directory(path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if any(_is_fixture(meta.parent) for meta in path.glob("*/meta.json")):
        return AdapterFolder.from_parent(parent, path=path)
    return None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name == "expected.json" and _is_fixture(file_path.parent):
        return ExpectedFile.from_parent(parent, path=file_path)
    return None


def _is_fixture(folder: Path) -> bool:
    """Other tools keep a meta.json too."""
    with suppress(OSError):
        meta = (folder / "meta.json").read_bytes()
        return all(key in meta for key in (b'"adapter"', b'"responses"', b'"synthetic"'))
    return False


class Finding(pytest.Item):
    """One result. `problems` yields what is wrong."""

    def __init__(self, *, problems: Callable[[], Iterator[str]], **options: Any) -> None:
        super().__init__(**options)
        self._problems = problems

    def runtest(self) -> None:
        if problems := list(self._problems()):
            pytest.fail("\n".join(problems), pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from jobcache.contract import BadInput

        if isinstance(excinfo.value, BadInput):
            return str(excinfo.value)
        excinfo.traceback = excinfo.traceback.cut(path=__file__)
        return super().repr_failure(excinfo, "short")

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.nodeid


class AdapterFolder(pytest.Dir):  # type: ignore[misc]  # marked final, but only it lists a folder
    """One adapter's folder of fixtures. Each conformance check becomes a test."""

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        from jobcache.kit.testing import CHECKS

        yield from super().collect()
        trial = cache(self._trial)
        for name, rule in CHECKS.items():
            yield Finding.from_parent(self, name=name, problems=lambda rule=rule: rule(trial()))

    def _trial(self) -> Trial:
        from jobcache.kit.testing import Elsewhere, Trial
        from jobcache.kit.testing.fixtures import Fixture

        if _ELSEWHERE not in self.config.stash:
            self.config.stash[_ELSEWHERE] = Elsewhere()
            self.config.add_cleanup(self.config.stash[_ELSEWHERE].close)
        fixtures = [Fixture(folder) for folder in sorted(self.path.iterdir()) if _is_fixture(folder)]
        return Trial(_adapter_of(fixtures[0]), fixtures, self.config.stash[_ELSEWHERE])


class ExpectedFile(pytest.File):
    """One fixture's expected.json. Each value in it becomes a test."""

    def collect(self) -> Iterator[pytest.Item]:
        from jobcache.contract import BadInput
        from jobcache.kit.testing.fixtures import Fixture, flattened

        self._fixture, self._result = Fixture(self.path.parent), cache(self._run)
        try:
            names = list(flattened(self._fixture.expected))
        except BadInput as error:
            raise self.CollectError(str(error)) from None
        for name in names:
            yield Finding.from_parent(self, name=name, problems=partial(self._changed, name.__eq__))
        yield Finding.from_parent(
            self, name="nothing-new", problems=partial(self._changed, lambda n: n not in names)
        )

    def _run(self) -> tuple[Result, list[str]]:
        from jobcache.kit.testing.fixtures import read

        fixture, adapter, env = self._fixture, _adapter_of(self._fixture), self._fixture.env()
        result = read(adapter, env, fixture.meta.url)
        if self.config.getoption("--accept-fixtures") and result.get("outcome") != "not_recorded":
            fixture.accept(adapter)
        return result, [str(miss) for miss in env.misses]

    def _changed(self, ours: Callable[[str], bool]) -> Iterator[str]:
        from jobcache.kit.testing.fixtures import changes

        result, misses = self._result()
        if differing := [change for change in changes(self._fixture.expected, result) if ours(change.name)]:
            yield from (f"{name}: expected {old!r}, got {new!r}" for name, old, new in differing)
            yield from misses or [_HOW_TO_ACCEPT]


def _adapter_of(fixture: Fixture) -> Adapter:
    """The installed adapter, or else a file of its name, so that a test needs no packaging."""
    from jobcache.contract import BadInput
    from jobcache.kit import registry

    name = fixture.meta.adapter
    if name in registry.adapters():
        return registry.adapters()[name]
    for folder in fixture.folder.parents[1:4]:
        for path in (
            folder / place / f"{name}.{kind}" for place in ("adapters", "") for kind in ("py", "mjs", "js")
        ):
            if path.is_file():
                return registry.load(path)
    raise BadInput(
        f"{fixture.folder} needs the adapter `{name}`. Paste its class into adapters/{name}.py, install the "
        f"package whose entry point names it, or name its file in {registry.OWN_ADAPTERS}."
    )
