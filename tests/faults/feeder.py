"""Putting the traffic on the topic, from a plain and a transactional producer in turn."""

import asyncio
import random
from contextlib import suppress
from itertools import islice

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from tests.faults import traffic

_TICK_S = 0.2
_TICKS_TO_CATCH_UP = 10
_LEAST_BURST = 2
_MOST_BURST = 500
_BROKER_TIMEOUT_S = 60
_STOP_TIMEOUT_S = 5


class Feeder:
    def __init__(self, address, topic, seed, answers):
        self.sent = []
        self._answers = answers
        self._answers_sent = 0
        self.finishing = False
        self._address = address
        self._topic = topic
        self._rng = random.Random(f"feeder {seed}")
        self._records = traffic.records(seed)
        self._aborted = traffic.aborted_records(seed)
        self._producers = {}

    async def feed(self, due):
        """Keep up with `due()` answers. It never falls silent, so it may send more than asked."""
        try:
            while not self.finishing or self._answers_sent < self._answers:
                behind = due() - self._answers_sent
                size = behind if self.finishing else behind // _TICKS_TO_CATCH_UP
                await self._burst(min(_MOST_BURST, max(_LEAST_BURST, size)))
                await asyncio.sleep(_TICK_S)
        finally:
            await self._disconnect()

    async def _burst(self, size):
        burst = list(islice(self._records, size))
        # The first, so that even the shortest run has gaps in its offsets.
        transactional = not self.sent or self._rng.random() < 0.3
        if transactional:
            await self._send(list(islice(self._aborted, 1 + size // 4)), "abort")
        await self._send(burst, "commit" if transactional else None)
        self._answers_sent += sum(record.kind == "answer" for record in burst)

    async def _send(self, records, ending):
        """Until the broker confirms. A repeat adds only duplicates, in the same order."""
        self.sent += records
        while True:
            try:
                async with asyncio.timeout(_BROKER_TIMEOUT_S):
                    return await self._attempt(records, ending)
            except (KafkaError, TimeoutError):
                await self._disconnect()
                await asyncio.sleep(_TICK_S)

    async def _attempt(self, records, ending):
        producer = await self._producer(self._topic if ending else None)
        if ending:
            await producer.begin_transaction()
        sendings = [await producer.send(self._topic, r.value, r.id.encode()) for r in records]
        await asyncio.gather(*sendings)
        if ending:
            await getattr(producer, f"{ending}_transaction")()

    async def _producer(self, transactional_id):
        if transactional_id not in self._producers:
            self._producers[transactional_id] = AIOKafkaProducer(
                bootstrap_servers=self._address,
                enable_idempotence=True,
                transactional_id=transactional_id,
                compression_type="gzip" if transactional_id else None,
            )
            await self._producers[transactional_id].start()
        return self._producers[transactional_id]

    async def _disconnect(self):
        while self._producers:
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(self._producers.popitem()[1].stop(), _STOP_TIMEOUT_S)
