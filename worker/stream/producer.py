"""Writing to Kafka: attributions to the results topic, and a file's events to the answers topic."""

import asyncio
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiokafka import AIOKafkaProducer
from aiokafka.errors import MessageSizeTooLargeError

from worker.errors import Halt, Park
from worker.events.attribution import Attribution
from worker.events.decode import decode
from worker.records import Delivery
from worker.retry import until_done
from worker.settings import Settings
from worker.stream.cluster import RECORD_OVERHEAD_BYTES, client_options, sorted_errors, stop
from worker.telemetry import log

_BATCH_BYTES = 2**18
_UNCONFIRMED = 4096


class Producer:
    def __init__(self, client: AIOKafkaProducer, settings: Settings) -> None:
        self._client = client
        self._settings = settings

    async def publish(self, attribution: Attribution) -> None:
        """Returns once the broker's replicas have it."""
        if await until_done("kafka", lambda: self._fits(attribution)):
            return
        log.warning(
            "too large for the results topic; publishing the shares only", id=attribution.id
        )
        if not await until_done("kafka", lambda: self._fits(attribution.shares_only())):
            raise Halt(f"raise max.message.bytes of the topic {self._settings.kafka_results_topic}")

    async def _fits(self, attribution: Attribution) -> bool:
        key, value = attribution.id.encode(), attribution.model_dump_json().encode()
        with sorted_errors(), suppress(MessageSizeTooLargeError):
            await self._client.send_and_wait(self._settings.kafka_results_topic, value, key)
            return True
        return False

    async def send(
        self, deliveries: AsyncIterable[Delivery], report: Callable[[str, str], None]
    ) -> tuple[int, int]:
        """How many events the broker confirmed, and how many were too large to send.

        A bad event is reported and sent all the same, so that the worker parks its bytes.
        """
        limits = self._settings.limits
        unconfirmed: deque[tuple[str, asyncio.Future[object]]] = deque()
        taken = sent = 0

        async def confirm(until: int) -> None:
            nonlocal sent
            while len(unconfirmed) > until:
                origin, confirmation = unconfirmed.popleft()
                try:
                    await confirmation
                    sent += 1
                except MessageSizeTooLargeError:
                    report(origin, "is over the topic's max.message.bytes; not sent")

        with sorted_errors():
            async for delivery in deliveries:
                taken += 1
                key = None
                try:
                    # One id goes to one partition, where its first body comes first.
                    key = decode(delivery, limits).id.encode()
                except Park as fault:
                    if len(delivery.raw) > limits.event_bytes:
                        report(delivery.origin, f"{fault}; not sent")
                        continue
                    report(delivery.origin, f"{fault}; sent, to be parked")
                unconfirmed.append((delivery.origin, await self._start(key, delivery)))
                await confirm(until=_UNCONFIRMED)
            await confirm(until=0)
        return sent, taken - sent

    async def queue(self, keyed: list[tuple[str, Delivery]]) -> None:
        """Events with their ids. Returns once the broker has them all; raises Retry otherwise."""
        with sorted_errors():
            try:
                sendings = [await self._start(id_.encode(), delivery) for id_, delivery in keyed]
                await asyncio.gather(*sendings)
            except MessageSizeTooLargeError:
                raise Park("an event is over the topic's max.message.bytes") from None

    async def _start(self, key: bytes | None, delivery: Delivery) -> asyncio.Future[object]:
        # With the same headers, the worker finds the id that we found.
        headers = [(name, value.encode()) for name, value in delivery.headers]
        sending: asyncio.Future[object] = await self._client.send(
            self._settings.kafka_topic, delivery.raw, key, headers=headers
        )
        return sending


@asynccontextmanager
async def open_producer(settings: Settings) -> AsyncIterator[Producer]:
    async def connect() -> AIOKafkaProducer:
        client = AIOKafkaProducer(
            **client_options(settings),
            acks="all",
            compression_type="lz4",
            max_batch_size=_BATCH_BYTES,
            max_request_size=settings.max_event_bytes + RECORD_OVERHEAD_BYTES,
        )
        try:
            with sorted_errors():
                await client.start()
        except BaseException:
            await stop(client)
            raise
        return client

    client = await until_done("kafka", connect)
    try:
        yield Producer(client, settings)
    finally:
        await stop(client)
