from importlib.util import find_spec

import pytest

from jobcache.store import Store
from tests.enrich.ads import Fleet
from tests.support import missing


@pytest.fixture
def fleet(store_url):
    with Store(store_url) as store:
        yield Fleet(store)


@pytest.fixture
def local(tmp_path):
    """The same on SQLite alone, for tests whose cost is a model's."""
    with Store(tmp_path / "jobs.db") as store:
        yield Fleet(store)


@pytest.fixture(scope="session")
def models():
    if not find_spec("sentence_transformers"):
        missing("the `models` extra is not installed")
