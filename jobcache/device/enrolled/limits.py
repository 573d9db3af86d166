"""What the owner of a device allows. These always win over a lease."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from jobcache.contract import Model, TaskClass, host_of
from jobcache.contract.leases import MAX_BATCH, TASK_CLASSES


def _host(typed: object) -> object:
    """A host as people type it: in any case, as a whole URL, or with "*." before it."""
    if not isinstance(typed, str):
        return typed
    name = re.sub(r"^\*?\.", "", typed.strip())
    return host_of(name if "://" in name else f"https://{name}").removesuffix(".")


Hosts = Annotated[
    tuple[Annotated[str, Field(pattern=r"^[a-z0-9_.-]+$", max_length=200), BeforeValidator(_host)], ...],
    Field(max_length=1000),
]


class Limits(Model):
    """How much of this machine the fleet may use."""

    format: Literal[1] = 1
    requests_per_day: int = Field(default=5000, ge=0, le=10**9)
    megabytes_per_day: int = Field(default=500, ge=0, le=10**9)
    cpu_percent: int = Field(default=20, ge=1, le=100, description="Of one core.")
    concurrency: int = Field(default=2, ge=1, le=32, description="Leases at once.")
    batch: int = Field(default=MAX_BATCH, ge=1, le=MAX_BATCH, description="The most tasks in a lease.")
    task_classes: tuple[TaskClass, ...] = TASK_CLASSES
    allow: Hosts = Field(default=(), description="Read only these hosts and their subdomains.")
    deny: Hosts = Field(default=(), description="Never read these hosts or their subdomains.")
    on_battery: bool = Field(default=False, description="Work on battery too.")
    on_metered: bool = Field(default=False, description="Work on a metered network too.")
    max_celsius: int = Field(default=80, ge=30, le=110)
