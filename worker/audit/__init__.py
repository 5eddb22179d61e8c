"""`verify`: every row of the ledger, checked against the scores, the seals and the signatures."""

import asyncio

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.audit.chain import Audit, check_chain
from worker.audit.closings import closing_faults
from worker.ledger.checks import structural_faults
from worker.ledger.database import Database
from worker.ledger.schema import time_zone
from worker.ledger.sums import wrong_sums
from worker.settlement.summaries import all_closings

MAX_FAULTS = 100


async def verify(database: Database, known_head: bytes | None = None) -> Audit:
    """`known_head` is what an earlier run printed. The chain must still lead through it."""
    async with database.snapshot() as connection, database.snapshot(like=connection) as beside:
        zone, closings = await time_zone(connection), await all_closings(connection)
        # PostgreSQL works on these while this process recounts.
        in_sql = asyncio.create_task(_faults_in_sql(beside))
        try:
            audit = await check_chain(connection, zone, closings, known_head, MAX_FAULTS)
            audit.faults += [fault async for fault in closing_faults(connection, zone, closings)]
            audit.faults += await in_sql
        finally:
            in_sql.cancel()
            await asyncio.wait([in_sql])
    del audit.faults[MAX_FAULTS:]
    return audit


async def _faults_in_sql(connection: AsyncConnection) -> list[str]:
    checks = (structural_faults, wrong_sums)
    return [fault for check in checks async for fault in check(connection, MAX_FAULTS)]
