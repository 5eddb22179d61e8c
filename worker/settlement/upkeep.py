"""What a worker does beside posting: it counts parked events, seals, and erases old text."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from worker.errors import Halt, Park
from worker.ledger.database import Database
from worker.ledger.erasure import erase_before
from worker.ledger.parking import count_waiting
from worker.settlement.sealer import Sealer
from worker.settlement.sealing import seal
from worker.telemetry import PARKED, SEALED_AT, log, trace_of

_EVERY_S = 10


async def erase_expired(database: Database, retention_days: float) -> Counter[str]:
    cutoff = datetime.now(UTC) - timedelta(days=retention_days)
    erased: Counter[str] = Counter()
    while (some := await database.persist(lambda db: erase_before(db, cutoff))).total():
        erased += some
    return erased


@asynccontextmanager
async def upkeep(
    database: Database, retention_days: float | None, lasting: bool
) -> AsyncIterator[None]:
    """In the background. If the body ends by itself, once more after it."""

    async def once(seal_all: Callable[[], Awaitable[object]]) -> None:
        PARKED.set(await database.persist(count_waiting))
        await seal_all()
        SEALED_AT.set_to_current_time()
        if retention_days and (erased := await erase_expired(database, retention_days)):
            log.info("erased", **erased)

    async def often() -> None:
        while True:
            await asyncio.sleep(_EVERY_S)
            try:
                await once(sealer.seal)
            except Exception as error:
                # No credit depends on it, so the worker goes on. `SEALED_AT` shows the age.
                cause = str(error) if isinstance(error, Halt | Park) else trace_of(error)
                log.error("upkeep failed", cause=cause)

    sealer = Sealer(database)
    if lasting:
        with suppress(OSError):  # the first round tries again, and tells of it
            await sealer.start()
    task = asyncio.create_task(often())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])
        await sealer.close()
    await once(lambda: seal(database))
