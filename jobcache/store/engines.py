"""From what a user types, a path or a URL, to a database engine."""

import os
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, NoSuchModuleError

from jobcache.contract import BadInput

type Target = str | os.PathLike[str]

# A URL's scheme → its driver, and the extra that installs it.
_SERVERS = {
    "postgres": ("postgresql+psycopg", "postgres"),
    "postgresql": ("postgresql+psycopg", "postgres"),
    "cockroachdb": ("cockroachdb+psycopg", "cockroach"),
}
_QUICK_COMPRESSION = """
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)
"""
_SQLITE_PRAGMAS = ("synchronous = FULL", "cache_size = -32000", "wal_autocheckpoint = 4000")
_SQLITE_LOCK_SECONDS = 60


def url_of(target: Target) -> URL:
    """The SQLAlchemy URL for a path or URL that a user typed."""
    text = os.fspath(target)
    if not text.strip():
        raise BadInput("No store was named. Give a file such as jobs.db, or a postgresql:// URL.")
    if text == ":memory:":
        raise BadInput("A store can't live in memory, as several connections share it. Use a temporary file.")
    if "://" not in text:
        return URL.create("sqlite", database=str(Path(text).expanduser().resolve()))
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        raise BadInput("The store's URL should look like postgresql://user@host:5432/jobs") from None
    if url.get_backend_name() == "sqlite":
        return url_of(url.database or "")
    if url.get_backend_name() not in _SERVERS:
        raise BadInput(
            f"A store is a file, or a postgresql:// or cockroachdb:// URL, not {url.drivername}://"
        )
    return url.set(drivername=_SERVERS[url.get_backend_name()][0])


def engine_for(url: URL) -> Engine:
    """An engine whose transactions are serializable, on any of the three databases."""
    return _sqlite_engine(url) if url.drivername == "sqlite" else _server_engine(url)


def _server_engine(url: URL) -> Engine:
    try:
        engine = create_engine(
            url,
            isolation_level="SERIALIZABLE",
            pool_pre_ping=True,
            hide_parameters=True,
            connect_args={"connect_timeout": 10, "client_encoding": "utf8"},
        )
    except ImportError, NoSuchModuleError:
        extra = _SERVERS[url.get_backend_name()][1]
        raise BadInput(f"This store needs jobcache's `{extra}` extra: pip install '.[{extra}]'") from None

    @event.listens_for(engine, "connect", insert=True)  # before SQLAlchemy's own first queries
    def set_up(connection: Any, _: Any) -> None:
        if _is_pooled(connection):
            # The next transaction may get another session, which lacks our prepared statements.
            connection.prepare_threshold = None
        elif engine.dialect.name == "postgresql":
            connection.execute(_QUICK_COMPRESSION)
        connection.commit()

    return engine


def _is_pooled(connection: Any) -> bool:
    """A pooler such as PgBouncer greets each client with a made-up process id, not the server's."""
    (server_pid,) = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    return bool(server_pid != connection.info.backend_pid)


def _sqlite_engine(url: URL) -> Engine:
    engine = create_engine(url, hide_parameters=True, connect_args={"timeout": _SQLITE_LOCK_SECONDS})

    @event.listens_for(engine, "connect")
    def set_up(connection: Any, _: Any) -> None:
        connection.isolation_level = None  # we say when a transaction begins
        for pragma in _SQLITE_PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    @event.listens_for(engine, "begin")
    def begin(db: Any) -> None:
        # A writer takes the lock at once: upgrading a read would fail instead of waiting.
        if not (options := db.get_execution_options()).get("outside_transaction"):
            db.exec_driver_sql("BEGIN" if options.get("reading") else "BEGIN IMMEDIATE")

    return engine
