"""CockroachDB's dialect compiles all that we send. That proves the SQL's form, and nothing of a cluster."""

import io
from importlib import import_module
from importlib.util import find_spec

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import event

from jobcache.broker import Selection
from jobcache.broker.admin.undo import undo
from jobcache.broker.voting.rollback import roll_back
from jobcache.store import Store, tables
from jobcache.store.engines import url_of
from jobcache.store.migrations import FOLDER
from jobcache.store.rows import array_insert
from tests.broker.world import DAY, World
from tests.support import missing

pytestmark = pytest.mark.cockroach


@pytest.fixture
def dialect():
    if not find_spec("sqlalchemy_cockroachdb"):
        missing("the `cockroach` extra is not installed")
    return url_of("cockroachdb://root@localhost:26257/jobs").get_dialect()()


def test_the_migrations_compile(dialect):
    script = io.StringIO()
    with Operations.context(
        MigrationContext.configure(dialect=dialect, opts={"as_sql": True, "output_buffer": script})
    ):
        for file in sorted(FOLDER.glob("versions/[0-9]*.py")):
            import_module(f"jobcache.store.migrations.versions.{file.stem}").upgrade()
    assert script.getvalue().count("CREATE TABLE IF NOT EXISTS") >= len(tables.metadata.tables)
    assert " INTEGER" not in script.getvalue()


def test_the_bulk_inserts_compile(dialect):
    for table in tables.metadata.tables.values():
        assert array_insert(table, True, type(dialect)).count("CAST(%b AS ") == len(table.c)


def test_every_statement_of_a_fleets_life_compiles(dialect, postgres_url):
    statements = []
    with Store(postgres_url) as store:
        event.listen(store.engine, "before_execute", lambda _db, statement, *_: statements.append(statement))
        world = World(store)
        world.collect()
        world.pages[world.url(0)]["title"] = "Cook"
        del world.pages[world.url(1)]
        world.now += 2 * DAY
        world.work(*world.enroll("one", "two", "three"))
        world.write(undo, world.write(roll_back, Selection(device="one"), "a test").action_id, "a test")
        world.now += 90 * DAY
        world.broker.maintain()
        assert world.explain(0).cells
    compiled = {str(statement.compile(dialect=dialect)) for statement in statements}
    assert len(compiled) > 40
    assert not [sql for sql in compiled if "advisory" in sql or "LISTEN" in sql]
