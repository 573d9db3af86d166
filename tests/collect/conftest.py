import time

import pytest

from jobcache.api.cache import Cache
from jobcache.store import Store
from tests.broker.sites import Sites


class Clock:
    """The real time, plus the days that a test lets pass."""

    days = 0

    def __call__(self):
        return time.time() + self.days * 86_400


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def cache(tmp_path, clock):
    with Cache(Store(tmp_path / "jobs.db"), clock=clock) as cache:
        yield cache


@pytest.fixture
def sites():
    return Sites()


@pytest.fixture
def collect(cache, sites):
    """Collect from `sites`, and give the first source's result. `sites.asked` then holds its requests."""

    def collect(*sources, **options):
        sites.asked.clear()
        return cache.collect(sources or None, sites.transport, **options)[0]

    return collect
