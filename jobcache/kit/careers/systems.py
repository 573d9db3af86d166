"""The systems and job sites that no adapter reads, so that a failure can name the one that is in use."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class System(NamedTuple):
    """A hiring system or job site that is recognized, but that no adapter reads."""

    name: str
    kind: str  # a table of systems.toml: "unread", "barred" or "sites"

    def why_unread(self, url: str) -> str:
        """The reason that a user is given."""
        why = "whose terms bar robots" if self.kind == "barred" else "which no adapter reads"
        return f"Its jobs are on {self.name}, {why}: {url}"


def system_at(host: str) -> System | None:
    """The system that a host, or a domain above it, belongs to."""
    labels = host.lower().split(".")
    return next(filter(None, (_by_domain().get(".".join(labels[at:])) for at in range(len(labels)))), None)


@cache
def _by_domain() -> dict[str, System]:
    tables = tomllib.loads((files("jobcache.kit.careers") / "systems.toml").read_text("utf-8"))
    return {
        domain: System(name, kind)
        for kind, systems in tables.items()
        for name, domains in systems.items()
        for domain in domains.split()
    }
