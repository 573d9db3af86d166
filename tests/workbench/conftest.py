import pytest

from jobcache.lab.workbench import EXAMPLE_RECORDING, Workbench
from tests.device.conftest import site  # noqa: F401 (a fixture)


@pytest.fixture
def bench(tmp_path):
    return Workbench(EXAMPLE_RECORDING, fixtures=tmp_path / "tests/fixtures")
