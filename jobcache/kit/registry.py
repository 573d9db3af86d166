"""The installed adapters: any package's, found by entry point, and those in JOBCACHE_ADAPTERS."""

import difflib
import os
import pkgutil
import runpy
import warnings
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from jobcache.contract import Adapter, AdapterSpec, BadInput, normalize_url

GROUP = "jobcache.adapters"
OWN_ADAPTERS = "JOBCACHE_ADAPTERS"

type Named = Adapter | type[Adapter] | str | os.PathLike[str]


@cache
def adapters() -> Mapping[str, Adapter]:
    """The adapters by id. An entry point names an adapter's class, or an adapter."""
    found: dict[str, Adapter] = {}
    for entry in entry_points(group=GROUP):
        try:
            adapter = _made(entry.load())
            if found.setdefault(adapter.spec.id, adapter) is not adapter:
                raise ValueError(f"the id {adapter.spec.id} is taken")
        except Exception as error:  # someone else's broken package must not stop the other sources
            warnings.warn(f"The adapter {entry.name} ({entry.value}) was left out: {error!r}", stacklevel=2)
    for name in filter(None, map(str.strip, os.environ.get(OWN_ADAPTERS, "").split(","))):
        adapter = _from_code(name)
        found[adapter.spec.id] = adapter
    # Entry points come in no promised order, and every device must choose alike. `page` takes anything.
    return dict(sorted(found.items(), key=lambda item: (item[1].spec.generic, item[0] == "page", item[0])))


def specs() -> list[AdapterSpec]:
    """Every installed adapter as data, which is all that a broker is told."""
    return [adapter.spec for adapter in adapters().values()]


def chain(url: str, only_generic: bool = False) -> list[Adapter]:
    """The adapters that take a URL, in the order to try them."""
    normalized = normalize_url(url)
    allowed = (adapter for adapter in adapters().values() if adapter.spec.generic or not only_generic)
    return [adapter for adapter in allowed if adapter.spec.takes(normalized)]


def load(named: Named) -> Adapter:
    """An adapter from its class, its id, `package.module:Class`, or a .py, .mjs or .js file, read afresh."""
    if not isinstance(named, str | os.PathLike):
        return _made(named)
    name = os.fspath(named)
    if name in adapters():
        return adapters()[name]
    if "." in name or ":" in name:
        return _from_code(name)
    close = difflib.get_close_matches(name.lower(), adapters(), 1)
    hint = f"Did you mean `{close[0]}`?" if close else f"Installed are: {', '.join(adapters())}."
    raise BadInput(f"No adapter `{name}` is installed. {hint}")


def _made(adapter: object) -> Adapter:
    made = adapter() if isinstance(adapter, type) else adapter
    if not all(hasattr(made, member) for member in ("spec", "discover", "observe")):
        raise BadInput(f"{adapter!r:.80} is not an adapter. Subclass jobcache.kit.BaseAdapter.")
    return made  # type: ignore[return-value]


def _from_code(name: str) -> Adapter:
    path = Path(name).expanduser()
    if path.suffix not in (".py", ".mjs", ".js"):
        try:
            return _made(pkgutil.resolve_name(name))
        except (ImportError, AttributeError, ValueError) as error:
            raise BadInput(f"The adapter {name} can't be loaded: {error}") from error
    if not path.is_file():
        raise BadInput(f"There is no adapter at {path.absolute()}.")
    if path.suffix != ".py":
        from jobcache.kit.program import ProgramAdapter

        return ProgramAdapter.node(path)
    classes = list(_classes_in(path))
    if not classes:
        raise BadInput(f"{path} defines no adapter: a class with an `id` and a `parse` method.")
    return _made(classes[-1])  # earlier ones are its bases


def _classes_in(path: Path) -> Iterator[type]:
    module = f"<{path.name}>"
    for value in runpy.run_path(str(path), run_name=module).values():
        if isinstance(value, type) and value.__module__ == module and hasattr(value, "observe"):
            yield value
