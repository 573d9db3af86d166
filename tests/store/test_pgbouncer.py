"""A store behind a real PgBouncer, which lends each transaction any of its sessions."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from jobcache.store import Store
from tests.broker.world import World
from tests.postgres import Postgres, programs
from tests.support import free_port, missing

SETTINGS = """
[databases]
postgres = host=127.0.0.1 port={server} user=postgres
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
"""


@pytest.fixture
def urls():
    """The same database, directly and through the pooler."""
    if not (programs() and (program := shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin"))):
        missing("PostgreSQL or pgbouncer is not installed")
    with Postgres() as server, tempfile.TemporaryDirectory() as folder:
        port, settings = free_port(), Path(folder, "pgbouncer.ini")
        settings.write_text(SETTINGS.format(server=server.port, port=port))
        Path(folder).chmod(0o755)
        with subprocess.Popen(
            [program, "-q", settings], user="postgres" if server.as_root else None
        ) as pooler:
            try:
                while pooler.poll() is None and not listens(port):
                    time.sleep(0.05)
                yield server.url, f"postgresql://postgres@127.0.0.1:{port}/postgres"
            finally:
                pooler.terminate()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def prepares(store):
    with store.read() as db:
        return db.connection.driver_connection.prepare_threshold is not None


def test_statements_are_prepared_only_where_the_session_is_our_own(urls):
    direct, pooled = urls
    with Store(pooled) as first, Store(pooled) as second, Store(direct) as third:
        worlds = [World(first), World(second)]
        for number in range(8):
            world = worlds[number % 2]
            world.now += 10 * number
            world.pages[world.url(0)]["title"] = f"Cook {number}"
            world.collect()
        assert "Cook 7" in World(third).titles()
        assert (prepares(first), prepares(third)) == (False, True)
