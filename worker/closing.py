"""Closing a month, in the order that keeps it safe while workers post."""

from dataclasses import dataclass
from datetime import date

from worker.errors import Refused, Retry
from worker.ledger.database import Database
from worker.ledger.parking import waiting_before
from worker.months import month_after, month_text, start_of
from worker.proof.signing import private_key
from worker.settings import Settings
from worker.settlement import closing
from worker.settlement.books import open_books
from worker.settlement.sealing import seal


@dataclass(frozen=True, slots=True)
class Outstanding:
    parked: int
    lag: int | None  # None if Kafka is not configured, or was not waited for

    def __bool__(self) -> bool:
        return bool(self.parked or self.lag)

    def __str__(self) -> str:
        parts = (
            f"{self.parked} parked events" if self.parked else "",
            f"{self.lag} records on the topic that no worker has finished" if self.lag else "",
        )
        return " and ".join(filter(None, parts)) or "nothing"


@dataclass(frozen=True, slots=True)
class Closed:
    split: closing.PoolSplit
    outstanding: Outstanding
    statements: int  # none in a preview


async def close_month(
    settings: Settings,
    database: Database,
    month: date,
    *,
    preview: bool = False,
    force: bool = False,
    new_key: bool = False,
    wait_s: float = 0,
) -> Closed | None:
    """None if it was closed already."""
    async with open_books(database, settings.time_zone, preview=True) as books:
        if month < books.first_open:
            return None
        closing.require_ended(books, month)
    lag = await _lag(settings, None if preview or force else wait_s)
    # Beforehand, so that late answers do not wait for it.
    await seal(database)

    async with open_books(database, settings.time_zone, preview=preview) as books:
        if month < books.first_open:
            return None
        if not preview:
            await closing.stop_posting(books, month)
        await closing.require_next(books, month)
        end = start_of(month_after(month), books.zone)
        outstanding = Outstanding(await waiting_before(books.connection, end), lag)
        if outstanding and not (preview or force):
            raise Refused(
                f"{month_text(month)} stays open: {outstanding} may belong to it. Finish or"
                " dismiss them, or give --force, and they will post to a later month"
            )
        split = await closing.split_pool(books, month)
        if preview:
            return Closed(split, outstanding, 0)
        key = private_key(settings.signing_key)
        if not new_key:
            await closing.require_same_key(books, key)
        count = await closing.finish(
            books, month, split, key, settings.payer_name, str(outstanding)
        )
        return Closed(split, outstanding, count)


async def _lag(settings: Settings, wait_s: float | None) -> int | None:
    """With no time to wait, a broker that is down stops nothing."""
    if not settings.kafka_bootstrap_servers:
        return None
    from worker.stream.lag import unfinished_records  # aiokafka is slow to import

    try:
        return await unfinished_records(settings, wait_s or 0)
    except Retry:
        if wait_s is None:
            return None
        raise
