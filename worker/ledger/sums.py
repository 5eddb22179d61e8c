"""Sums that are kept for the sealed postings, so that no reader adds up the whole ledger.

Each is one query over a range of postings. Sealing adds its result to the table, a reader adds
the postings that are not sealed yet, and `verify` compares the table with the whole range.
"""

from collections.abc import AsyncIterator
from typing import Any

from sqlalchemy import Subquery, Table, column, func, select, text, union_all
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger import tables

_LAST_ID = 2**63 - 1
# PostgreSQL would take these four names for fixed offsets, with no summer time.
_DAY = """(occurred_at AT TIME ZONE coalesce((
    SELECT CASE time_zone
        WHEN 'CET' THEN 'Europe/Brussels' WHEN 'MET' THEN 'Europe/Brussels'
        WHEN 'EET' THEN 'Europe/Athens' WHEN 'WET' THEN 'Europe/Lisbon' ELSE time_zone END
    FROM calendar), 'UTC'))::date"""
# Each table has its own bounds, or the planner may read one of them whole.
_QUERIES: dict[Table, str] = {
    tables.account_sums: """
        SELECT account, account_kind, coalesce(currency, ''), sum(credits), sum(amount)
        FROM entries WHERE posting_id {within} GROUP BY 1, 2, 3
    """,
    tables.month_sums: """
        SELECT account, account_kind, month, coalesce(earned_in, month), kind COLLATE "C",
            coalesce(currency, ''), sum(credits), sum(amount), count(*), min(id)
        FROM entries JOIN postings ON id = posting_id
        WHERE posting_id {within} AND id {within} GROUP BY 1, 2, 3, 4, 5, 6
    """,
    tables.day_sums: f"""
        SELECT account, account_kind, {_DAY}, coalesce(entries.currency, ''),
            sum(credits), sum(amount)
        FROM entries JOIN postings ON postings.id = posting_id
        JOIN answers ON answers.id = answer_id
        WHERE posting_id {{within}} AND postings.id {{within}} GROUP BY 1, 2, 3, 4
    """,
    tables.url_sums: """
        SELECT account, account_kind, month, substr(sha256(convert_to(url, 'UTF8')), 1, 16),
            currency, credits, amount, url
        FROM (
            SELECT account, account_kind, month, coalesce(currency, '') AS currency,
                coalesce(url, '') COLLATE "C" AS url, sum(credits) AS credits, sum(amount) AS amount
            FROM (
                SELECT posting_id, account, account_kind, url, credits, amount
                FROM source_credits WHERE posting_id {within}
                UNION ALL
                SELECT moves.posting_id, side.account, side.kind, url, sign * credits, sign * amount
                FROM moves
                JOIN source_credits AS source
                    ON source.posting_id = judged AND source.position = moves.position,
                LATERAL (VALUES (giver, giver_kind, -1), (taker, taker_kind, 1))
                    AS side (account, kind, sign)
                WHERE moves.posting_id {within}
            ) AS shares
            JOIN postings ON postings.id = posting_id JOIN answers ON answers.id = answer_id
            WHERE postings.id {within} AND account <> '' AND (credits <> 0 OR amount <> 0)
            GROUP BY 1, 2, 3, 4, 5
        ) AS grouped
    """,
    tables.usage_sums: f"""
        SELECT {_DAY}, judge_name COLLATE "C", count(*),
            sum(requests)::bigint, sum(input_tokens)::bigint, sum(output_tokens)::bigint
        FROM attributions JOIN postings ON postings.id = posting_id
        JOIN answers ON answers.id = answer_id
        WHERE posting_id {{within}} AND postings.id {{within}} GROUP BY 1, 2
    """,
}
_NOT_ADDED = ("url", "first_posting")


async def sealed_through(connection: AsyncConnection) -> int:
    return await connection.scalar(select(func.max(tables.seals.c.through))) or 0


async def add_to_sums(connection: AsyncConnection, after: int, through: int) -> None:
    for table in _QUERIES:
        keys = table.primary_key.columns.keys()
        added = [name for name in table.c.keys() if name not in (*keys, *_NOT_ADDED)]  # noqa: SIM118
        await connection.exec_driver_sql(
            f"INSERT INTO {table.name} AS kept {_query(table, after, through)}"
            f" ON CONFLICT ({', '.join(keys)}) DO UPDATE SET "
            + ", ".join(f"{name} = kept.{name} + excluded.{name}" for name in added)
        )


async def current(connection: AsyncConnection, table: Table) -> Subquery:
    """The table's columns, for every posting. A key may stand twice, so group by it.

    Use it in a snapshot, or while the books are locked.
    """
    rest = text(f"SELECT * FROM {await unsealed(connection, table)}")
    typed = rest.columns(*(column(c.name, c.type) for c in table.c))
    return union_all(select(table), typed).subquery()


async def unsealed(connection: AsyncConnection, table: Table) -> str:
    """What the table lacks, as SQL to stand after FROM. Each key stands once."""
    query = _query(table, await sealed_through(connection), _LAST_ID)
    return f"({query}) AS unsealed ({', '.join(table.c.keys())})"


async def wrong_sums(connection: AsyncConnection, most: int) -> AsyncIterator[str]:
    through = await sealed_through(connection)
    for table in _QUERIES:
        names, keys = table.c.keys(), table.primary_key.columns.keys()
        rows: Any = await connection.exec_driver_sql(f"""
            WITH found AS MATERIALIZED (
                SELECT {", ".join(key for key in keys if key != "url_key")}
                FROM {table.name} AS kept
                FULL JOIN ({_query(table, -_LAST_ID, through)}) AS due ({", ".join(names)})
                    USING ({", ".join(keys)})
                WHERE ROW(kept.*) IS DISTINCT FROM ROW(due.*)
            ) SELECT * FROM found LIMIT {most:d}
        """)
        for row in rows:
            key = ", ".join(str(part) for part in row if part != "")
            yield f"{table.name} ({key}): is not the sum of the entries"


def _query(table: Table, after: int, through: int) -> str:
    return _QUERIES[table].format(within=f"BETWEEN {after + 1:d} AND {through:d}")
