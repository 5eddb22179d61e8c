import asyncio

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import CheckConstraint

from tests.support.books import AWAITED_LOCKS
from tests.support.events import eventually
from worker.errors import Halt
from worker.ledger import schema
from worker.ledger.database import Database
from worker.ledger.tables import REVISION, metadata
from worker.storage import open_database


async def test_the_migrations_make_the_declared_tables(database, sql):
    async with database.snapshot() as connection:
        differences = await connection.run_sync(
            lambda sync: compare_metadata(MigrationContext.configure(sync), metadata)
        )
    assert differences == []
    assert await sql.fetchval("SELECT version_num FROM alembic_version") == REVISION
    made = await sql.fetch(
        "SELECT conname FROM pg_constraint"
        " WHERE contype = 'c' AND connamespace = 'public'::regnamespace"
    )
    assert {row[0] for row in made} == {
        constraint.name
        for table in metadata.tables.values()
        for constraint in table.constraints
        if isinstance(constraint, CheckConstraint)
    }


def test_a_given_database_is_migrated_only_on_request_and_by_many_at_once(
    empty_database, maxshapley
):
    assert "run `maxshapley migrate`" in maxshapley("balances", exits=3).stderr
    assert [p.wait() for p in [maxshapley.start("migrate") for _ in range(3)]] == [0, 0, 0]
    assert maxshapley.json("balances") == []


@pytest.mark.parametrize("migrate", [False, True])
async def test_a_newer_schema_is_refused(settings, sql, migrate):
    await sql.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Halt, match="revision 9999"):
        async with open_database(settings(), migrate=migrate):
            pass


async def test_a_migration_waits_for_one_that_is_under_way(empty_database):
    database = Database(lambda: empty_database)

    async def second():
        async with database.transaction() as connection:
            await schema.migrate(connection)
            await schema.require_current(connection)

    async with database.transaction() as first:
        await schema.migrate(first)
        later = asyncio.create_task(second())
        await eventually(lambda: database.fetch(f"SELECT FROM {AWAITED_LOCKS}"))
    await later
    assert [row[0] for row in await database.fetch("TABLE alembic_version")] == [REVISION]
    await database.close()


async def test_a_worker_does_not_wait_for_an_older_schema_but_stops(settings, sql):
    await sql.execute("UPDATE alembic_version SET version_num = '0002'")
    with pytest.raises(Halt, match="run `maxshapley migrate`"):
        async with open_database(settings(), patient=True):
            pass
