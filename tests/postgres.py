"""A real PostgreSQL on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

from sqlalchemy import create_engine, make_url, text

from jobcache.store.engines import url_of
from tests.support import free_port


def programs():
    """The folder of initdb and pg_ctl, if they are installed."""
    found = [*Path("/usr/lib/postgresql").glob("*/bin/initdb"), *filter(None, [shutil.which("initdb")])]
    return Path(found[-1]).resolve().parent if found else None


def new_schema(server_url):
    """The URL of an empty schema, which is far quicker to make than a database."""
    name = _create(server_url, "SCHEMA")
    url = make_url(server_url).update_query_dict({"options": f"-csearch_path={name}"})
    return url.render_as_string(hide_password=False)


def _create(server_url, kind):
    name = f"test_{secrets.token_hex(6)}"
    engine = create_engine(url_of(server_url), isolation_level="AUTOCOMMIT")
    with engine.connect() as db:
        db.execute(text(f"CREATE {kind} {name}"))
    engine.dispose()
    return name


class Postgres:
    """`with Postgres() as server:` starts one. `stop` and `start` restart it on the same data."""

    def __init__(self, durable=False):
        self.folder = Path(tempfile.mkdtemp(prefix="jobcache-pg-"))
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync={'on' if durable else 'off'}"
        self.as_root = hasattr(os, "geteuid") and os.geteuid() == 0  # PostgreSQL refuses to run as root

    def __enter__(self):
        if self.as_root:
            shutil.chown(self.folder, "postgres")
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        self._run("pg_ctl", "start", "-w", "-t", "120", "-o", self.options, "-l", self.folder / "log")

    def stop(self):
        """As a crash would: nothing is flushed, and recovery runs at the next start."""
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def new_database(self):
        return self.url.removesuffix("postgres") + _create(self.url, "DATABASE")

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        user = "postgres" if self.as_root else None
        subprocess.run(command, check=True, user=user, cwd=self.folder, stdout=subprocess.DEVNULL)
