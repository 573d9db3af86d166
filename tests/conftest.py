import os
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from tests.postgres import Postgres, new_schema, programs
from tests.support import ROOT, missing

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# Tests talk only to their own servers: not to the machine's message bus, nor to a cloud's metadata service.
os.environ["DBUS_SYSTEM_BUS_ADDRESS"] = f"unix:path={ROOT / 'tests' / 'no-such-bus'}"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


@pytest.fixture
def cache_folder(tmp_path_factory, monkeypatch):
    """Keeps a server's snapshot and search index out of the user's own cache folder."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shared():
    """The folder of real pages and recordings, which can't be shipped with the project."""
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real test data in ../shared is absent")
    return folder


@pytest.fixture(scope="session")
def database_server():
    """The URL of a server to make databases on: JOBCACHE_TEST_DATABASE, or a PostgreSQL of our own."""
    if url := os.environ.get("JOBCACHE_TEST_DATABASE"):
        yield url
        return
    if not (programs() and find_spec("psycopg")):
        missing("PostgreSQL's initdb, or the `postgres` extra, is not installed")
    with Postgres() as server:
        yield server.url


@pytest.fixture
def postgres_url(database_server, cache_folder):
    """An empty place for a store on that server."""
    return new_schema(database_server)


@pytest.fixture(params=["sqlite", "server"])
def store_url(request, tmp_path):
    """A place for a store, on each kind of database in turn."""
    return str(tmp_path / "jobs.db") if request.param == "sqlite" else request.getfixturevalue("postgres_url")
