"""One answer, from its bytes to the ledger and the results topic."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from weakref import WeakValueDictionary

from worker.attribute import attribute
from worker.errors import Conflict, Failed, Halt, Park
from worker.events.answer import AnswerEvent
from worker.events.attribution import Attribution
from worker.events.decode import decode
from worker.failure_run import FailureRun
from worker.judge import Judge
from worker.ledger import parking
from worker.ledger.database import Database
from worker.ledger.posting import Poster
from worker.records import Credited, Delivery
from worker.settings import Settings
from worker.settlement.live_registry import LiveRegistry
from worker.telemetry import EVENT_SECONDS, EVENTS, log

Publish = Callable[[Attribution], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Literal["posted", "duplicate", "parked"]
    result: Credited | Park  # what stands in the ledger, or why it is parked
    parked_as: int | None = None


class Pipeline:
    def __init__(
        self,
        settings: Settings,
        judge: Judge,
        database: Database,
        poster: Poster,
        registry: LiveRegistry,
        publish: Publish | None,
        failures_in_a_row: int,
    ) -> None:
        self._settings = settings
        self._judge = judge
        self._database = database
        self._poster = poster
        self._registry = registry
        self._publish = publish
        self._failures = FailureRun(settings.max_failures_in_a_row, failures_in_a_row)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._halt: Halt | None = None
        self.capacity = settings.max_in_flight or judge.capacity
        self.tally: Counter[str] = Counter()

    async def handle(self, delivery: Delivery, *, attended: bool = False) -> Outcome:
        """Returns once the event is safe to forget. Until then, a crash costs only a replay."""
        try:
            event = decode(delivery, self._settings.limits)
        except Park as fault:
            return self._counted(time.monotonic(), await self._park(delivery, None, fault))
        return await self.take(delivery, event, attended=attended)

    async def take(self, delivery: Delivery, event: AnswerEvent, *, attended: bool) -> Outcome:
        """If `attended`, someone waits to hear of this event, and its faults stop no other."""
        started_at = time.monotonic()
        guard = nullcontext() if attended else self._unless_halted()
        # Events with one id take turns: the first body stands, and a duplicate is not judged.
        async with self._turns.setdefault(event.id, asyncio.Lock()), guard:
            try:
                with self._failures.attempt():
                    standing, is_new = await self._post_once(delivery, event)
            except Park as fault:
                if isinstance(fault, Failed) and not (attended or await self._was_parked(event)):
                    await self._failures.admit(fault)
                return self._counted(started_at, await self._park(delivery, event, fault))
        # A crash before this line replays the event as a duplicate, so duplicates publish too.
        if self._publish:
            await self._publish(Attribution.of(standing))
        return self._counted(started_at, Outcome("posted" if is_new else "duplicate", standing))

    async def preview(self, event: AnswerEvent, received_at: datetime) -> Credited:
        # Asking for the registry may take a query, and a named provider comes before it.
        are_named = all(source.provider for source in event.sources)
        owners = None if are_named else self._registry.for_later()
        return await attribute(event, self._judge, self._settings.policy, received_at, owners)

    def _counted(self, started_at: float, outcome: Outcome) -> Outcome:
        self.tally[outcome.status] += 1
        EVENTS.labels(outcome.status).inc()
        EVENT_SECONDS.observe(time.monotonic() - started_at)
        return outcome

    async def _post_once(self, delivery: Delivery, event: AnswerEvent) -> tuple[Credited, bool]:
        credited = None
        standing = await self._poster.find(event.id)
        if standing is None:
            if event.content_id:
                await self._poster.require_no_twin(event.id, event.content_id)
            credited = await self.preview(event, delivery.received_at)
            # Another worker may have posted the id meanwhile. The ledger says what stands.
            standing = await self._poster.post(credited, event.content, event.content_id)
            if credited.key_points:
                self._failures.end()
        if standing.content_hash != event.content_hash:
            raise Conflict("id: other content is already posted under this id (or this Kafka key)")
        return standing, standing is credited

    async def _park(self, delivery: Delivery, event: AnswerEvent | None, fault: Park) -> Outcome:
        number = await self._database.persist(lambda db: parking.park(db, delivery, event, fault))
        log.warning("parked", number=number, origin=delivery.origin, cause=str(fault))
        return Outcome("parked", fault, number)

    async def _was_parked(self, event: AnswerEvent) -> bool:
        return await self._database.persist(lambda db: parking.is_parked(db, event))

    @asynccontextmanager
    async def _unless_halted(self) -> AsyncIterator[None]:
        # Or a second body could be posted while the first, which halted, waits to be replayed.
        if self._halt:
            raise Halt(str(self._halt))
        try:
            yield
        except Halt as halt:
            self._halt = halt
            raise
