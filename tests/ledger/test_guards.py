"""What PostgreSQL itself refuses, whoever writes to it."""

import asyncpg
import pytest

from tests.support.events import event, run


@pytest.mark.parametrize(
    "table",
    ["calendar", "answers", "postings", "entries", "attributions", "source_credits", "seals"],
)
async def test_postgresql_refuses_to_change_what_is_posted(settings, database, sql, table):
    await run([event()], settings(), database)
    column = list((await sql.fetchrow(f"SELECT * FROM {table}")).keys())[1]
    for change in ("DELETE FROM {}", "TRUNCATE {} CASCADE", f"UPDATE {{}} SET {column} = {column}"):
        with pytest.raises(asyncpg.RestrictViolationError, match="append only"):
            await sql.execute(change.format(table))


@pytest.mark.parametrize(
    "lines",
    [
        "('a', 1, 0, 'USD')",
        "('a', 0, 5, 'USD'), ('b', 0, -4, 'USD')",
        "('a', 0, 5, 'USD'), ('b', 0, -5, 'EUR')",
    ],
)
async def test_postgresql_refuses_entries_that_do_not_balance(sql, lines):
    with pytest.raises(asyncpg.CheckViolationError, match="sum to zero"):
        await sql.execute(
            "WITH new AS"
            " (INSERT INTO postings (kind, month) VALUES ('x', '2026-01-01') RETURNING id)"
            f" INSERT INTO entries SELECT id, 'provider', v.* FROM new, (VALUES {lines}) AS v"
        )


@pytest.mark.parametrize("posting_id", [1, 99])
async def test_postgresql_refuses_entries_for_an_old_or_unknown_posting(
    settings, database, sql, posting_id
):
    await run([event()], settings(), database)
    with pytest.raises(asyncpg.ForeignKeyViolationError, match="with their posting"):
        await sql.execute(
            "INSERT INTO entries VALUES ($1, 'provider', 'x', 1, 0, NULL),"
            " ($1, 'provider', 'y', -1, 0, NULL)",
            posting_id,
        )


async def test_a_temporary_table_does_not_stand_in_for_the_ledgers(office, sql):
    await office.answer("1", "acme")
    await office.close("2026-01")
    await sql.execute("CREATE TEMPORARY TABLE closings (month date)")
    with pytest.raises(asyncpg.CheckViolationError, match="a closed month never changes"):
        await sql.execute("INSERT INTO postings (kind, month) VALUES ('x', '2026-01-01')")
    await sql.execute("CREATE TEMPORARY TABLE postings AS SELECT 1 AS id, now() AS posted_at")
    with pytest.raises(asyncpg.ForeignKeyViolationError, match="with their posting"):
        await sql.execute(
            "UPDATE postings SET posted_at = now(); INSERT INTO entries"
            " VALUES (1, 'provider', 'x', 1, 0, NULL), (1, 'provider', 'y', -1, 0, NULL)"
        )
