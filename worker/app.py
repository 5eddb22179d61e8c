"""Wiring the worker together, and the order in which it shuts down."""

from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from worker.health import serve_health
from worker.judge import open_judge
from worker.ledger import parking, schema
from worker.ledger.database import Database
from worker.ledger.posting import Poster
from worker.pipeline import Pipeline
from worker.records import Delivery
from worker.retry import until_done
from worker.settings import Settings
from worker.settlement.live_registry import LiveRegistry
from worker.settlement.upkeep import upkeep
from worker.stream.cluster import ensure_topics
from worker.stream.consumer import Consumer
from worker.stream.flight import InFlight
from worker.stream.producer import Producer, open_producer
from worker.telemetry import IN_FLIGHT, OLDEST_SECONDS, log


@asynccontextmanager
async def open_topics(settings: Settings) -> AsyncIterator[Producer]:
    await until_done("kafka", lambda: ensure_topics(settings))
    async with open_producer(settings) as producer:
        yield producer


@asynccontextmanager
async def open_pipeline(
    settings: Settings, database: Database, *, lasting: bool = False
) -> AsyncIterator[Pipeline]:
    """A `lasting` one starts now all that a short run may never need."""
    await database.persist(lambda connection: schema.fix_time_zone(connection, settings.time_zone))
    failed = await database.persist(parking.failures_in_a_row)
    async with AsyncExitStack() as stack:
        publish = None
        if settings.kafka_bootstrap_servers:
            publish = (await stack.enter_async_context(open_topics(settings))).publish
        judge = await stack.enter_async_context(open_judge(settings, lasting=lasting))
        poster = Poster(database, settings.time_zone)
        stack.push_async_callback(poster.close)
        registry = LiveRegistry(database)
        stack.push_async_callback(registry.close)
        await stack.enter_async_context(upkeep(database, settings.text_retention_days, lasting))
        yield Pipeline(settings, judge, database, poster, registry, publish, failed)


async def run_from_kafka(settings: Settings, database: Database) -> None:
    """Until cancelled, or until something that only the operator can mend."""
    async with AsyncExitStack() as stack:
        pipeline = await stack.enter_async_context(open_pipeline(settings, database, lasting=True))
        in_flight = InFlight(pipeline.handle, pipeline.capacity, settings.max_in_flight_bytes)
        IN_FLIGHT.set_function(in_flight.__len__)
        OLDEST_SECONDS.set_function(in_flight.oldest_age_s)
        consumer = Consumer(settings, in_flight)
        if settings.metrics_port:
            await stack.enter_async_context(
                serve_health(settings.metrics_host, settings.metrics_port, consumer.trouble)
            )
        # Last in, first out: commit what the drain finished, and only then leave the group.
        stack.callback(lambda: log.info("stopped", **pipeline.tally))
        stack.push_async_callback(consumer.close)
        log.info(
            "started",
            topic=settings.kafka_topic,
            group=settings.kafka_group,
            ledger="at MAXSHAPLEY_DATABASE_URL" if settings.database_url else "private",
            judge=settings.llm_model or "local",
        )
        await in_flight.supervise(consumer.run(), settings.drain_s)


async def run_from(
    deliveries: AsyncIterable[Delivery], settings: Settings, database: Database
) -> Counter[str]:
    """How many were posted, duplicates and parked."""
    async with open_pipeline(settings, database) as pipeline:
        in_flight = InFlight(pipeline.handle, pipeline.capacity, settings.max_in_flight_bytes)
        await in_flight.work_through(deliveries, settings.drain_s)
        return pipeline.tally


async def retry_parked(
    events: list[parking.Parked], settings: Settings, database: Database
) -> Counter[str]:
    async with open_pipeline(settings, database) as pipeline:
        return await retry_through(pipeline, events, settings, database)


async def retry_through(
    pipeline: Pipeline, events: list[parking.Parked], settings: Settings, database: Database
) -> Counter[str]:
    """Put them through the pipeline again. Those that fail stay parked, with the newest cause."""
    numbers: dict[Delivery, int] = {}
    tally: Counter[str] = Counter()

    async def deliveries() -> AsyncIterator[Delivery]:
        for event in events:
            async with database.snapshot() as connection:
                delivery = await parking.delivery_of(connection, event)
            numbers[delivery] = event.id
            yield delivery

    async def handle(delivery: Delivery) -> None:
        number = numbers.pop(delivery)
        outcome = await pipeline.handle(delivery, attended=True)
        tally[outcome.status] += 1
        if outcome.parked_as != number:
            await database.persist(lambda db: parking.mark_retried(db, number))

    in_flight = InFlight(handle, pipeline.capacity, settings.max_in_flight_bytes)
    await in_flight.work_through(deliveries(), settings.drain_s)
    return tally
