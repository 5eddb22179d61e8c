"""Writing postings. Answers have a faster way in, in `posting`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.database import driver_of
from worker.records import Account, Act, Entry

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
    entries = [
        (posting_id, *entry.account, entry.credits, entry.amount, entry.currency)
        for posting_id, draft in zip(ids, drafts, strict=True)
        for entry in draft.entries
    ]
    moves = [
        (posting_id, position, draft.corrects, *giver, *taker)
        for posting_id, draft in zip(ids, drafts, strict=True)
        for position, giver, taker in draft.moves
    ]
    driver = await driver_of(connection)
    for table, rows in (("entries", entries), ("moves", moves)):
        if rows:
            await driver.execute(f"INSERT INTO {table} SELECT * FROM unnest($1::{table}[])", rows)
    return ids
