"""Writing postings. Answers have a faster way in, which shares `insert_rows`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from sqlalchemy import Table, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger import tables
from worker.ledger.database import Driver, driver_of
from worker.records import Account, Act, Entry

Row = tuple[Any, ...]

_INSERT = text("""
    INSERT INTO postings (kind, month, earned_in, answer_id, corrects, reason)
    SELECT * FROM unnest(
        CAST(:kind AS text[]), CAST(:month AS date[]), CAST(:earned_in AS date[]),
        CAST(:answer_id AS text[]), CAST(:corrects AS bigint[]), CAST(:reason AS text[])
    ) RETURNING id
""")
_FIELDS = ("kind", "month", "earned_in", "answer_id", "corrects", "reason")


class Move(NamedTuple):
    """One source's share of the posting that is corrected."""

    position: int
    giver: Account
    taker: Account


@dataclass(frozen=True, slots=True)
class Draft:
    kind: Act
    month: date
    earned_in: date
    entries: Sequence[Entry] = ()
    moves: Sequence[Move] = ()
    answer_id: str | None = None
    corrects: int | None = None
    reason: str | None = None


def transfer(giver: Account, taker: Account, amount: int, currency: str) -> list[Entry]:
    return [Entry(giver, 0, -amount, currency), Entry(taker, 0, amount, currency)]


async def write(connection: AsyncConnection, drafts: Sequence[Draft]) -> list[int]:
    """The new postings' ids, in the drafts' order."""
    if not drafts:
        return []
    columns = {name: [getattr(draft, name) for draft in drafts] for name in _FIELDS}
    ids = sorted(await connection.scalars(_INSERT, columns))
    await insert_rows(await driver_of(connection), zip(ids, map(_rows_of, drafts), strict=True))
    return ids


async def insert_rows(
    driver: Driver, postings: Iterable[tuple[int, Iterable[tuple[Table, Row]]]]
) -> None:
    """Each row is in its table's order of columns, less the posting's id."""
    by_table: dict[Table, list[Row]] = {}
    for posting_id, rows in postings:
        for table, row in rows:
            by_table.setdefault(table, []).append((posting_id, *row))
    if by_table:
        # One statement and one round trip, with an array of rows for each table.
        inserts = (
            f"_{n} AS (INSERT INTO {table.name} SELECT * FROM unnest(${n}::{table.name}[]))"
            for n, table in enumerate(by_table, 1)
        )
        await driver.execute(f"WITH {', '.join(inserts)} SELECT", *by_table.values())


def entry_rows(entries: Iterable[Entry]) -> Iterator[tuple[Table, Row]]:
    for entry in entries:
        yield tables.entries, (*entry.account, entry.credits, entry.amount, entry.currency)


def _rows_of(draft: Draft) -> Iterator[tuple[Table, Row]]:
    yield from entry_rows(draft.entries)
    for position, giver, taker in draft.moves:
        yield tables.moves, (position, draft.corrects, *giver, *taker)
