"""Taking answers from Kafka, and committing only the offsets of finished ones."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import (
    CommitFailedError,
    IllegalStateError,
    KafkaError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)

from worker.errors import Halt, Retry
from worker.events.fields import EARLIEST, LATEST
from worker.events.headers import headers_of
from worker.records import Delivery
from worker.retry import report_passing, until_done
from worker.settings import Settings
from worker.stream import cluster
from worker.stream.batches import Unread, guard_batches
from worker.stream.flight import InFlight
from worker.stream.gathering import gather_fetches
from worker.stream.watermark import Watermark
from worker.telemetry import LAG, log

_POLL_S = 0.5
_COMMIT_EVERY_S = 1.0
_LAG_EVERY_S = 2.0
_BROKER_TIMEOUT_S = 5.0
# The whole group waits while one member drains, so it is short.
_REBALANCE_DRAIN_S = 5.0
_LATEST_TIMESTAMP_S = LATEST.timestamp()


class Consumer(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, settings: Settings, in_flight: InFlight) -> None:
        self._settings = settings
        self._in_flight = in_flight
        self._client: AIOKafkaConsumer = None
        self._marks: defaultdict[TopicPartition, Watermark] = defaultdict(Watermark)
        self._committed: dict[TopicPartition, int] = {}
        self._owned: set[TopicPartition] = set()
        self._rebalances = 0
        self._one_commit = asyncio.Lock()
        self._polled_at = self._heard_at = time.monotonic()

    def trouble(self) -> str | None:
        """Why this consumer looks stuck, if it does."""
        since = time.monotonic() - self._settings.stuck_after_s
        if self._polled_at < since:
            return "the consumer has stopped polling"
        if self._heard_at < since:
            return "the consumer gets no records, and is not known to be caught up"
        return None

    async def run(self) -> None:
        """Until cancelled. If any of the three loops dies, so does the worker."""
        guard_batches(self._settings.max_event_bytes)
        await until_done("kafka", self._join)
        try:
            async with asyncio.TaskGroup() as loops:
                polling = loops.create_task(self._poll())
                loops.create_task(self._commit_often())
                loops.create_task(self._watch_lag(polling))
        except ExceptionGroup as group:
            error = group.exceptions[0]
            if isinstance(error, KafkaError):
                raise Halt(f"Kafka said: {error}") from None
            raise error from None

    async def close(self) -> None:
        if self._client:
            await self._commit()
            await cluster.stop(self._client)

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        self._rebalances += 1
        if revoked:
            await self._in_flight.drain(_REBALANCE_DRAIN_S)
            await self._commit()
        # What is still in flight goes on, but moves no offset. The ledger posts it only once.
        self._owned = set()
        self._marks.clear()
        self._committed.clear()

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._rebalances += 1
        self._owned = assigned
        log.info("assigned", partitions=sorted(partition.partition for partition in assigned))

    async def _join(self) -> None:
        settings = self._settings
        await self.close()
        self._client = AIOKafkaConsumer(
            **cluster.client_options(settings),
            group_id=settings.kafka_group,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            fetch_max_bytes=8 * 2**20,
            session_timeout_ms=int(settings.kafka_session_timeout_s * 1000),
            heartbeat_interval_ms=int(min(settings.kafka_session_timeout_s / 3, 1) * 1000),
            max_poll_interval_ms=int(settings.kafka_max_poll_interval_s * 1000),
            rebalance_timeout_ms=30_000,
        )
        self._client.subscribe([settings.kafka_topic], listener=self)
        with cluster.sorted_errors():
            await self._client.start()

    async def _poll(self) -> None:
        while True:
            # Pausing throws away what was prefetched, so first give a slot time to come free.
            await self._in_flight.wait_for_room(_POLL_S)
            room = self._in_flight.room
            # While full, keep polling to stay in the group. A rebalance clears the pauses.
            if room:
                self._client.resume(*self._client.paused())
            else:
                self._client.pause(*self._client.assignment())
            try:
                batches = await self._client.getmany(
                    timeout_ms=int(_POLL_S * 1000) if room else 0, max_records=room or 1
                )
            except NoOffsetForPartitionError as error:
                await self._start_over(error.args[0], None)
                continue
            except OffsetOutOfRangeError as error:
                await self._start_over(*error.args[0].popitem())
                continue
            self._polled_at = time.monotonic()
            if batches or not room:
                self._heard_at = self._polled_at
            for partition, records in batches.items():
                for record in records:
                    self._take(partition, record.offset, _delivery(record))
            gather_fetches(self._client, sum(map(len, batches.values())) > 1)

    def _take(self, partition: TopicPartition, offset: int, delivery: Delivery) -> None:
        mark = self._marks[partition]
        mark.start(offset)
        self._in_flight.start(delivery, partial(mark.finish, offset))

    async def _start_over(self, partition: TopicPartition, wanted: int | None) -> None:
        """Go to the partition's first record. Left to aiokafka, lost records would go unnoticed."""
        rebalances = self._rebalances

        async def first_offset() -> int:
            with cluster.sorted_errors():
                return int((await self._client.beginning_offsets([partition]))[partition])

        first = await until_done("kafka", first_offset)
        if rebalances != self._rebalances:
            return
        self._client.seek(partition, first)
        if wanted is not None and wanted < first:
            cause = "Kafka deleted these records before they were read"
            self._take(partition, first - 1, _notice(partition, wanted, first - 1, cause))

    async def _commit_often(self) -> None:
        while True:
            await asyncio.sleep(_COMMIT_EVERY_S)
            await self._commit()

    async def _commit(self) -> None:
        """A commit that fails costs only a replay, and the next one makes up for it."""
        try:
            # The group moved on without us; the partitions' new owner commits for them.
            with cluster.sorted_errors(), suppress(CommitFailedError, IllegalStateError):
                # One at a time, or an older commit could land after a newer one.
                async with asyncio.timeout(_BROKER_TIMEOUT_S), self._one_commit:
                    offsets = {partition: mark.offset for partition, mark in self._marks.items()}
                    if offsets and offsets != self._committed:
                        await self._client.commit(offsets)
                        self._committed = offsets
        except Retry as fault:
            report_passing("kafka", str(fault))

    async def _watch_lag(self, polling: asyncio.Task[None]) -> None:
        """Empty polls mean either a quiet topic or a consumer that has fallen silent."""
        while True:
            await asyncio.sleep(_LAG_EVERY_S)
            try:
                async with asyncio.timeout(_BROKER_TIMEOUT_S):
                    waiting = await self._records_waiting(polling)
            except (KafkaError, TimeoutError) as error:
                report_passing("kafka", f"cannot read the topic's end ({type(error).__name__})")
                continue
            LAG.set(waiting + sum(mark.unfinished for mark in self._marks.values()))
            if not waiting:
                self._heard_at = time.monotonic()

    async def _records_waiting(self, polling: asyncio.Task[None]) -> int:
        partitions = list(self._client.assignment())
        ends = await self._client.end_offsets(partitions) if partitions else {}
        waiting = 0
        for partition, end in ends.items():
            position = await self._client.position(partition)
            waiting += max(0, end - position)
            # Not during a rebalance: a mark that it dropped may have had work in flight.
            # And a poll that failed may have moved the position past records that it never gave.
            if partition in self._owned and not polling.done():
                self._marks[partition].skip_to(position)
        return waiting


def _origin(topic: str, partition: int, offset: int | str) -> str:
    return f"topic {topic}, partition {partition}, offset {offset}"


def _notice(partition: TopicPartition, first: int, last: int, cause: str) -> Delivery:
    """To be parked, because a log line is not enough for answers that will never be credited."""
    origin = _origin(partition.topic, partition.partition, f"{first} to {last}")
    return Delivery(origin.encode(), origin, datetime.now(UTC), f"{cause}; send them again")


def _delivery(record: ConsumerRecord) -> Delivery:
    if isinstance(unread := record.value, Unread):
        partition = TopicPartition(record.topic, record.partition)
        cause = f"these records cannot be read: {unread.cause}"
        return _notice(partition, unread.first_offset, record.offset, cause)
    seconds = (record.timestamp or 0) / 1000
    # A producer may leave the time unset, as 0 or -1.
    stamped = seconds >= EARLIEST.timestamp()
    return Delivery(
        record.value or b"",
        _origin(record.topic, record.partition, record.offset),
        datetime.fromtimestamp(min(seconds, _LATEST_TIMESTAMP_S) if stamped else time.time(), UTC),
        headers=headers_of(record.headers, record.key),
    )
