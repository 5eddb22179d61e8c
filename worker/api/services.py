"""What the API's routes and the console's pages work with."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from worker.api.opening import Opening
from worker.app import open_pipeline, open_topics, retry_through
from worker.errors import Refused
from worker.events.answer import AnswerEvent
from worker.ledger.database import Database
from worker.ledger.parking import Parked
from worker.pipeline import Outcome, Pipeline
from worker.records import Credited, Delivery
from worker.settings import Settings


class Services:
    """Its methods wait out passing faults. The app puts a deadline on every request."""

    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings = settings
        self.database = database
        self.body_bytes = 0  # of the requests under way
        self._pipeline = Opening(lambda: open_pipeline(settings, database, lasting=True))
        self._producer = Opening(lambda: open_topics(settings))
        self._slots: asyncio.Semaphore | None = None

    @property
    def judge_state(self) -> str:
        return self._pipeline.state

    def warm_up(self) -> None:
        self._pipeline.start()

    async def close(self) -> None:
        await self._producer.close()
        await self._pipeline.close()

    async def queue(self, keyed: list[tuple[str, Delivery]]) -> None:
        async with self._producer.use() as producer:
            await producer.queue(keyed)

    async def preview(self, event: AnswerEvent) -> Credited:
        """Judged and split as it would be posted; nothing is stored. Raises Park or Halt."""
        async with self._slot() as pipeline:
            return await pipeline.preview(event, datetime.now(UTC))

    async def post(self, delivery: Delivery, event: AnswerEvent) -> Outcome:
        async with self._slot() as pipeline:
            return await pipeline.take(delivery, event, attended=True)

    async def retry(self, events: list[Parked]) -> Counter[str]:
        """How many were `posted`, were a `duplicate`, and are still `parked`."""
        for event in events:
            if event.state in ("erased", "dismissed"):
                raise Refused(f"parked event {event.id} has been {event.state}")
        async with self._pipeline.use() as pipeline:
            return await retry_through(pipeline, events, self.settings, self.database)

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[Pipeline]:
        # Or in a burst all would share the judge, and none would finish before its deadline.
        async with self._pipeline.use() as pipeline:
            self._slots = self._slots or asyncio.Semaphore(pipeline.capacity)
            async with self._slots:
                yield pipeline


@asynccontextmanager
async def open_services(settings: Settings, database: Database) -> AsyncIterator[Services]:
    services = Services(settings, database)
    try:
        yield services
    finally:
        await services.close()
