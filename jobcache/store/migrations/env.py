"""Alembic runs this file to migrate the connection that `migrations` gives it."""

from alembic import context

from jobcache.store.migrations import VERSION_TABLE

connection = context.config.attributes["connection"]
context.configure(
    connection=connection,
    version_table=VERSION_TABLE,
    transactional_ddl=connection.dialect.name != "cockroachdb",
)
with context.begin_transaction():
    context.run_migrations()
