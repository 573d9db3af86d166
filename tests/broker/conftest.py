import pytest

from jobcache.store import Store
from tests.broker.world import World


@pytest.fixture
def world(store_url):
    with Store(store_url) as store:
        yield World(store)
