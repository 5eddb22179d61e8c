"""Sample answers through the real pipeline, into a ledger that is thrown away."""

import asyncio
import tempfile
from contextlib import AsyncExitStack
from datetime import date
from pathlib import Path

from worker.app import run_from, run_from_kafka
from worker.cli.explaining import explain
from worker.cli.output import complain, report
from worker.cli.paying import print_payout_file
from worker.cli.reports import print_audit, print_balances
from worker.cli.settling import print_closed
from worker.cli.stating import print_statement
from worker.closing import close_month
from worker.embedded.kafka import Kafka
from worker.events.decode import decode
from worker.ledger.database import Database
from worker.ledger.parking import list_parked
from worker.ledger.reading import find_answers, find_story
from worker.records import UNIT
from worker.settings import Settings
from worker.settlement.books import open_books
from worker.settlement.closing import set_pool
from worker.storage import open_database
from worker.stream.cluster import ensure_topics
from worker.stream.files import read_events
from worker.stream.producer import open_producer

SAMPLES = Path(__file__).with_name("samples.json")
_PASSAGE_CHARS = 90
_LOOK_EVERY_S = 0.2
_MONTH, _POOL, _PROVIDER = date(2026, 1, 1), 100 * UNIT, "crumb-journal"
_OWN = {"metrics_port": None, "signing_key_file": None, "text_retention_days": None}
_LESSONS = {
    "two-facts": "Each source earns for the facts that it supports. Being on topic earns nothing.",
    "three-pages": "The provider is the player: three pages with one fact earn no more than one.",
    "one-guess": "What no source supports is visible. Without a provider, the URL's domain earns.",
    "no-answer": "An answer that states nothing credits nobody.",
}


async def run_demo(configured: Settings, through_kafka: bool) -> bool:
    async with AsyncExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="maxshapley-demo-")))
        address = None
        if through_kafka:
            complain("Starting a private Kafka")
            address = (await stack.enter_async_context(Kafka(home / "kafka"))).address()
        settings = configured.made_private(home, address).model_copy(update=_OWN)
        database = await stack.enter_async_context(open_database(settings))
        ids = [decode(delivery, settings.limits).id async for delivery in read_events(SAMPLES)]
        complain(f"Judging {len(ids)} sample answers")
        if through_kafka:
            await _through_kafka(ids, settings, database)
        else:
            await run_from(read_events(SAMPLES), settings, database)

        all_posted = True
        for answer_id in ids:
            async with database.snapshot() as connection:
                story = await find_story(connection, answer_id)
            if story:
                print(f"\n== {_LESSONS[answer_id]}\n")
                explain(*story, _PASSAGE_CHARS)
            all_posted &= story is not None
        print("\n== Balances\n")
        await print_balances(database, as_json=False)
        await _settle(settings, database)
        print("\n== Every entry, recomputed from the stored scores\n")
        return await print_audit(database, as_json=False) and all_posted


async def _settle(settings: Settings, database: Database) -> None:
    print("\n== The month, closed with a pool of 100 USD\n")
    async with open_books(database, settings.time_zone) as books:
        await set_pool(books, _MONTH, _POOL, "USD")
    print_closed(
        _MONTH,
        await close_month(settings, database, _MONTH, force=True),
        preview=False,
        as_json=False,
    )
    print("\n== One provider's statement\n")
    await print_statement(database, _MONTH, _PROVIDER, "csv")
    print("\n== The payout file. What is less than a cent carries forward.\n")
    await print_payout_file(settings, database, _MONTH)


async def _through_kafka(ids: list[str], settings: Settings, database: Database) -> None:
    await ensure_topics(settings)
    async with open_producer(settings) as producer:
        await producer.send(read_events(SAMPLES), report)
    worker = asyncio.create_task(run_from_kafka(settings, database))
    try:
        while not worker.done() and await _finished(ids, database) < len(ids):
            await asyncio.wait([worker], timeout=_LOOK_EVERY_S)
    finally:
        worker.cancel()
        await asyncio.wait([worker])
    if not worker.cancelled():
        worker.result()


async def _finished(ids: list[str], database: Database) -> int:
    async with database.snapshot() as connection:
        return len(await find_answers(connection, ids)) + len(await list_parked(connection))
