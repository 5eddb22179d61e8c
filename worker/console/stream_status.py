"""Lag and alerts, as last read from Kafka. A page never waits for a broker."""

import asyncio
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime

from worker.errors import Halt, Retry
from worker.events.alert import Alert
from worker.settings import Settings
from worker.stream.alerts import recent_alerts
from worker.stream.lag import unfinished_records
from worker.telemetry import log, trace_of

_FRESH_S = 10
_ALERTS = 8


@dataclass(frozen=True, slots=True)
class Reading:
    lag: int = 0
    alerts: list[Alert] = field(default_factory=list)
    fault: str | None = None
    read_at: datetime = field(default_factory=lambda: datetime.now(UTC))


class StreamStatus:
    def __init__(self) -> None:
        self._reading: Reading | None = None
        self._task: asyncio.Task[None] | None = None
        self._due_at = 0.0

    def latest(self, settings: Settings) -> Reading | None:
        """None until the first reading ends. Asking starts the next one, if that is due."""
        is_idle = self._task is None or self._task.done()
        if settings.kafka_bootstrap_servers and is_idle and time.monotonic() >= self._due_at:
            self._task = asyncio.create_task(self._read(settings))
        return self._reading

    async def _read(self, settings: Settings) -> None:
        try:
            # Alerts first: they give up on a silent broker sooner.
            alerts = await recent_alerts(settings, _ALERTS)
            alerts = [a for a in alerts if 0 <= a.value <= 1 and 0 <= a.baseline <= 1]  # no NaN
            self._reading = Reading(await unfinished_records(settings), alerts)
        except (Retry, Halt) as fault:
            self._reading = Reading(fault=str(fault))
        except Exception as error:
            log.error("cannot read lag and alerts", cause=trace_of(error))
            self._reading = Reading(fault="see the server's log")
        self._due_at = time.monotonic() + _FRESH_S
