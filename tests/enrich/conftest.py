import pytest

from jobcache.store import Store
from tests.enrich.ads import Fleet


@pytest.fixture
def fleet(store_url):
    with Store(store_url) as store:
        yield Fleet(store)


@pytest.fixture
def local(tmp_path):
    """The same on SQLite alone, for tests whose cost is a model's."""
    with Store(tmp_path / "jobs.db") as store:
        yield Fleet(store)
