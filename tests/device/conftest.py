import pytest

from tests.device.sites import Site


@pytest.fixture
def site(monkeypatch):
    site = Site()
    monkeypatch.setenv("JOBCACHE_ALLOW_LOCAL", site.host)
    yield site
    site.close()
