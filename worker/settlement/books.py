"""The ledger, locked for one act of settlement. Posting answers never takes this lock."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

from sqlalchemy import func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger import schema
from worker.ledger.database import Database
from worker.ledger.sums import current
from worker.ledger.tables import closings, month_sums, pools
from worker.months import FIRST_MONTH, month_after, month_of

_LOCK = 0x6D61_7873_6574_746C
MAX_REASON_CHARS = 1000


@dataclass(frozen=True, slots=True)
class Books:
    connection: AsyncConnection
    zone: ZoneInfo
    first_open: date  # every month before it is closed

    def open_month(self, wanted: date) -> date:
        return max(wanted, self.first_open)

    async def next_to_close(self) -> date:
        return self.first_open if self.first_open > FIRST_MONTH else await self.first_in_use()

    async def first_in_use(self) -> date:
        """The earliest open month that has entries or a pool; else the present one."""
        sums = (await current(self.connection, month_sums)).c
        firsts = [
            await self.connection.scalar(select(func.min(month)).where(month >= self.first_open))
            for month in (sums.month, pools.c.month)
        ]
        return min(filter(None, [*firsts, month_of(datetime.now(UTC), self.zone)]))


async def lock_books(connection: AsyncConnection) -> None:
    """Until the transaction ends, nobody else seals, corrects, closes or pays."""
    await connection.execute(select(func.pg_advisory_xact_lock(_LOCK)))


async def first_open_month(connection: AsyncConnection) -> date:
    last_closed = await connection.scalar(select(func.max(closings.c.month)))
    return month_after(last_closed) if last_closed else FIRST_MONTH


@asynccontextmanager
async def open_books(
    database: Database, zone: ZoneInfo, *, preview: bool = False
) -> AsyncIterator[Books]:
    """All or nothing. `zone` counts only for a ledger that has none yet."""
    async with database.transaction() as connection:
        await lock_books(connection)
        zone = await schema.adopt_time_zone(connection, zone)
        yield Books(connection, zone, await first_open_month(connection))
        if preview:
            await connection.rollback()


def checked_reason(reason: str) -> str:
    reason = " ".join(reason.split())
    if not 0 < len(reason) <= MAX_REASON_CHARS or not reason.isprintable():
        raise Refused(f"give a reason, in at most {MAX_REASON_CHARS} printable characters")
    return reason
