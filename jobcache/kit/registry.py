"""The installed adapters: ours and any other package's, found by entry point."""

import warnings
from collections.abc import Mapping
from functools import cache
from importlib.metadata import entry_points

from jobcache.contract import Adapter, AdapterSpec, normalize_url

GROUP = "jobcache.adapters"


@cache
def adapters() -> Mapping[str, Adapter]:
    """By id. An entry point names an adapter's class, or an adapter."""
    found: dict[str, Adapter] = {}
    for entry in entry_points(group=GROUP):
        try:
            loaded = entry.load()
            adapter = loaded() if isinstance(loaded, type) else loaded
            if found.setdefault(adapter.spec.id, adapter) is not adapter:
                raise ValueError(f"the id {adapter.spec.id} is taken")
        except Exception as error:  # someone else's broken package must not stop the other sources
            warnings.warn(f"The adapter {entry.name} ({entry.value}) was left out: {error!r}", stacklevel=2)
    # Entry points come in no promised order, and every device must choose alike. `page` takes anything.
    return dict(sorted(found.items(), key=lambda item: (item[1].spec.generic, item[0] == "page", item[0])))


def specs() -> list[AdapterSpec]:
    return [adapter.spec for adapter in adapters().values()]


def chain(url: str) -> list[Adapter]:
    """The adapters that take a URL, in the order to try them."""
    normalized = normalize_url(url)
    return [adapter for adapter in adapters().values() if adapter.spec.takes(normalized)]
