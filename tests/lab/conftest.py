import shutil

import pytest

import jobcache
from jobcache.lab.demo import STORE_NAME, sample_cache


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """The demo's store, for tests that only read."""
    folder = tmp_path_factory.mktemp("demo")
    sample_cache(folder, fleet=True).close()
    return folder / STORE_NAME


@pytest.fixture
def demo(demo_store, tmp_path):
    """A copy of it to change."""
    with jobcache.open(shutil.copy(demo_store, tmp_path)) as cache:
        yield cache


@pytest.fixture
def cache(tmp_path):
    with jobcache.open(tmp_path / "jobs.db") as cache:
        yield cache
