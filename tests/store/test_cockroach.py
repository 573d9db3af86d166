"""CockroachDB's dialect compiles all that we send. That proves the SQL's form, and nothing of a cluster."""

from importlib.util import find_spec
from operator import add, mul, sub, truediv

import pytest
from sqlalchemy import BinaryExpression, Engine, Float, Integer, event, func
from sqlalchemy.schema import ExecutableDDLElement
from sqlalchemy.sql import visitors
from sqlalchemy.sql.functions import coalesce

from jobcache.broker import Selection
from jobcache.broker.admin.undo import undo
from jobcache.broker.voting.rollback import roll_back
from jobcache.store import Store, tables
from jobcache.store.engines import url_of
from jobcache.store.rows import array_insert
from tests.broker.world import DAY, World
from tests.support import missing


@pytest.fixture
def dialect():
    if not find_spec("sqlalchemy_cockroachdb"):
        missing("the `cockroach` extra is not installed")
    return url_of("cockroachdb://root@localhost:26257/jobs").get_dialect()()


@pytest.mark.cockroach
def test_the_migrations_compile(dialect, postgres_url):
    statements = []

    def note(_db, statement, *_):
        statements.append(statement)

    event.listen(Engine, "before_execute", note)
    try:
        Store(postgres_url).close()
    finally:
        event.remove(Engine, "before_execute", note)
    script = "".join(
        str(each.compile(dialect=dialect)) for each in statements if isinstance(each, ExecutableDDLElement)
    )
    assert script.count("CREATE TABLE IF NOT EXISTS") >= len(tables.metadata.tables)
    assert " INTEGER" not in script


@pytest.mark.cockroach
def test_the_bulk_inserts_compile(dialect):
    for table in tables.metadata.tables.values():
        assert array_insert(table, True, type(dialect)).count("CAST(%b AS ") == len(table.c)


@pytest.fixture
def statements(postgres_url):
    """All that a store is sent in a fleet's life."""
    statements = []
    with Store(postgres_url) as store:
        event.listen(store.engine, "before_execute", lambda _db, statement, *_: statements.append(statement))
        world = World(store)
        world.collect()
        world.configure(freshness_seconds=DAY)
        world.broker.dry_run(roll_back, Selection(adapter="board"), "a test")
        world.pages[world.url(0)]["title"] = "Cook"
        del world.pages[world.url(1)]
        world.now += 2 * DAY
        world.work(*world.enroll("one", "two", "three"))
        world.write(undo, world.write(roll_back, Selection(device="one"), "a test").action_id, "a test")
        world.now += 90 * DAY
        world.broker.maintain()
        assert world.explain(0).cells
    return [statement for statement in statements if not isinstance(statement, str)]


def number_types(element):
    """The kinds of number that meet in a coalesce or in arithmetic."""
    if isinstance(element, coalesce):
        operands = element.clauses
    elif isinstance(element, BinaryExpression) and element.operator in (add, sub, mul, truediv):
        operands = element.left, element.right
    else:
        return set()
    return {kind for each in operands for kind in (Integer, Float) if isinstance(each.type, kind)}


def test_no_statement_mixes_floats_with_integers(statements):
    """PostgreSQL converts one to the other, and CockroachDB refuses to."""
    assert len(number_types(func.coalesce(tables.tasks.c.due_at, 0))) == 2
    elements = [element for statement in statements for element in visitors.iterate(statement)]
    assert not {str(element) for element in elements if len(number_types(element)) > 1}


@pytest.mark.cockroach
def test_every_statement_of_a_fleets_life_compiles(dialect, statements):
    compiled = {str(statement.compile(dialect=dialect)) for statement in statements}
    assert len(compiled) > 40
    assert not [sql for sql in compiled if "advisory" in sql or "LISTEN" in sql]
