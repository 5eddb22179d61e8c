"""The ledger's contents, read with plain SQL."""

from contextlib import asynccontextmanager
from decimal import Decimal

import asyncpg

from worker.ledger.tables import metadata

# A row for each lock that a connection to this database waits for.
AWAITED_LOCKS = """
    pg_locks JOIN pg_stat_activity USING (pid) WHERE datname = current_database() AND NOT granted
"""


@asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        await connection.close()


async def earned(sql, column="credits"):
    rows = await sql.fetch(
        f"SELECT coalesce(nullif(account, ''), account_kind) AS name, sum({column}) AS total"
        " FROM entries WHERE account_kind <> 'funding' GROUP BY 1"
    )
    return {row["name"]: row["total"] / Decimal(10**9) for row in rows}


async def count(sql, table):
    return await sql.fetchval(f"SELECT count(*) FROM {table}")


async def has(sql, table, rows):
    return await count(sql, table) >= rows


async def everything(sql):
    """Every row as text to search. A cast in SQL would hide what `bytea` holds behind hex."""
    rows = [row for table in metadata.tables for row in await sql.fetch(f"SELECT * FROM {table}")]
    return str([list(row) for row in rows])
