import pytest

from jobcache.device.enrolled import enforcer as steward
from jobcache.device.enrolled import home
from jobcache.device.enrolled.sensors import Conditions
from jobcache.store import Store
from tests.broker.world import World
from tests.device.conftest import site  # noqa: F401
from tests.fleet.ceph import Ceph, use_test_keys
from tests.fleet.serving import Served


@pytest.fixture(autouse=True)
def _leave_this_machine_alone(monkeypatch):
    monkeypatch.setattr(home, "_lower_priority", lambda: None)  # it would last for all later tests
    monkeypatch.setattr(steward, "read_sensors", lambda network: Conditions())


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "jobs.db") as store:
        yield store


@pytest.fixture
def world(store):
    return World(store)


@pytest.fixture
def served(world, tmp_path):
    """The broker of a World, with its virtual clock and its made-up board."""
    with Served(world.broker, tmp_path) as served:
        yield served


@pytest.fixture(scope="session")
def _ceph(tmp_path_factory):
    with Ceph(tmp_path_factory.mktemp("ceph")) as ceph:
        yield ceph


@pytest.fixture
def ceph(_ceph, monkeypatch):
    use_test_keys(monkeypatch)
    return _ceph
