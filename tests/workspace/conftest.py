import shutil
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest

import jobcache
from jobcache.api.workspaces import open_registry, workspace_app
from jobcache.broker.admin import controls
from jobcache.workspace.web import serving
from tests.workspace.world import Served, Web


@pytest.fixture
def web():
    return Web()


@pytest.fixture(scope="session")
def collected(tmp_path_factory):
    path, web = tmp_path_factory.mktemp("shared") / "jobs.db", Web()
    with jobcache.open(path) as cache:
        cache.collect(list(web.ads), transport=web.transport)
    return path


@pytest.fixture
def cache(collected, tmp_path):
    """A store that knows the web's four ads."""
    with jobcache.open(shutil.copy(collected, tmp_path / "jobs.db")) as cache:
        yield cache


@pytest.fixture
def workspace(cache, web, tmp_path):
    with jobcache.open_workspace(tmp_path / "mine.db", cache, transport=web.transport) as workspace:
        yield workspace


@pytest.fixture
def job(workspace, web):
    job_id = workspace.add(web.data)
    workspace.sync()
    return job_id


@pytest.fixture
def served(workspace, cache, web):
    """The workspace on a server. The server has its own connection to the file, as another process would."""
    # A desktop app's device has the real network, so the broker must give it none of these sources.
    for url in web.ads:
        cache.broker.write(controls.switch_off, "source", url, "they exist only in the test's transport")
    with ExitStack() as running:

        def start(port=0):
            registry = running.enter_context(
                open_registry([workspace.path], str(cache.store.path), web.transport)
            )
            return running.enter_context(serving(workspace_app(registry), port))

        @contextmanager
        def down():
            running.close()
            yield
            start(urlsplit(url).port)

        yield Served(url := start(), workspace, down)
