"""`verify`: every row of the ledger, checked against the scores, the seals and the signatures."""

import asyncio

from worker.audit.chain import SPAN_POSTINGS, walk_chain
from worker.audit.closings import closing_faults
from worker.audit.postings import PostingRules
from worker.audit.processes import check_in_processes
from worker.audit.spans import MAX_FAULTS, Audit, check_span
from worker.ledger.checks import structural_faults
from worker.ledger.database import Database, moment_of
from worker.ledger.schema import time_zone
from worker.ledger.sums import sealed_through, wrong_sums
from worker.settlement.summaries import all_closings


async def verify(database: Database, known_head: bytes | None = None) -> Audit:
    """`known_head` is what an earlier run printed. The chain must still lead through it."""
    audit = Audit()
    async with database.snapshot() as connection:
        moment = await moment_of(connection)
        zone, closings = await time_zone(connection), await all_closings(connection)
        rules = PostingRules(list(closings.values()), zone)
        spans = walk_chain(connection, rules, known_head, audit)
        if await sealed_through(connection) > 2 * SPAN_POSTINGS:
            parts = check_in_processes(spans, await asyncio.to_thread(database.locate), moment)
        else:
            parts = (await check_span(connection, span) async for span in spans)

        in_sql = asyncio.create_task(_faults_in_sql(database, moment))
        try:
            async for part in parts:
                audit.add(part)
            audit.add(Audit(faults=[f async for f in closing_faults(connection, zone, closings)]))
            audit.add(Audit(faults=await in_sql))
        finally:
            in_sql.cancel()
            await asyncio.wait([in_sql])
    return audit


async def _faults_in_sql(database: Database, moment: str) -> list[str]:
    async with database.snapshot(moment) as connection:
        # The cores are taken, and PostgreSQL's own helpers would only add their overhead.
        await connection.exec_driver_sql("SET LOCAL max_parallel_workers_per_gather = 0")
        checks = (structural_faults, wrong_sums)
        return [fault for check in checks async for fault in check(connection, MAX_FAULTS)]
