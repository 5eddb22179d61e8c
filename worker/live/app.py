"""Running the live view: its start, its checks each second, its health and its stop."""

import asyncio
import os
import threading
import time
from contextlib import AsyncExitStack, suppress

from aiokafka.errors import IllegalStateError, KafkaError

from worker.errors import Halt, Retry
from worker.health import serve_health
from worker.live import metrics
from worker.live.alerting import raise_alerts, show_last_window
from worker.live.framework import faust_app
from worker.live.view import View
from worker.retry import report_passing, until_done
from worker.settings import Settings
from worker.stream.cluster import STOP_TIMEOUT_S, sorted_errors
from worker.stream.cluster.topics import all_topics, create_missing
from worker.telemetry import log, trace_of

_CHECK_EVERY_S = 1.0


async def run_live(settings: Settings) -> bool:
    """Until cancelled. False if Faust failed. The process must end after it, and hold no worker."""
    # Not the answers topic, so that its login needs no right to users' events.
    topics = [topic for topic in all_topics(settings) if topic.name != settings.kafka_topic]
    await until_done("kafka", lambda: create_missing(settings, topics))
    live = _Live(settings)
    async with AsyncExitStack() as stack:
        if settings.metrics_port:
            await stack.enter_async_context(
                serve_health(settings.metrics_host, settings.metrics_port, live.trouble)
            )
        error = await live.run()
    if isinstance(error, Halt):
        raise error
    if isinstance(refusal := error.__cause__ or error, KafkaError):
        with suppress(Retry), sorted_errors():
            raise refusal
    log.error("failed", error=trace_of(error))
    return False


class _Live:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._app = faust_app(settings)
        self._view = View(self._app, settings)

    def trouble(self) -> str | None:
        if self._view.heard_at < time.monotonic() - self._settings.stuck_after_s:
            return "the live view gets no records, and is not known to be caught up"
        return None

    async def run(self) -> BaseException:
        """What ended it."""
        jobs = (self._start, self._check, self._watch_lag, self._watch_faust)
        tasks = [asyncio.create_task(job()) for job in jobs]
        error = None
        try:
            ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION)
            error = next(filter(None, (task.exception() for task in ended)))
            return error
        finally:
            for task in tasks:
                task.cancel()
            await self._stop(exit_code=1 if error else 0)

    async def _stop(self, exit_code: int) -> None:
        # While the broker is silent, Faust's thread and tasks outlast any cancellation and would
        # keep the process alive. Leaving without them costs only a replay.
        deadline = threading.Timer(2 * STOP_TIMEOUT_S, os._exit, [exit_code])
        deadline.daemon = True
        deadline.start()
        await asyncio.wait([asyncio.create_task(self._app.stop())], timeout=STOP_TIMEOUT_S)
        log.info("stopped")

    async def _start(self) -> None:
        await self._app.start()
        log.info("started", topic=self._settings.kafka_results_topic, group=self._app.conf.id)

    async def _watch_faust(self) -> None:
        await self._app.wait_until_stopped()
        raise self._app.crash_reason or RuntimeError("Faust stopped by itself")

    async def _check(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            if self._is_ready() and not self._app.unassigned:
                self._view.drop_expired()
                await raise_alerts(self._app, self._view.windows, self._settings)
                show_last_window(self._view.windows, self._settings)
            else:
                metrics.show_nothing()

    async def _watch_lag(self) -> None:
        """No records means either a quiet topic or a consumer that has fallen silent."""
        while True:
            await asyncio.sleep(_CHECK_EVERY_S)
            if not self._is_ready():
                continue
            try:
                lag = await self._lag()
            except IllegalStateError:  # a rebalance took the partitions meanwhile
                continue
            except KafkaError as error:
                report_passing("kafka", f"cannot read the topic's end ({type(error).__name__})")
                continue
            metrics.LAG.set(lag)
            if not lag:
                self._view.heard_at = time.monotonic()

    async def _lag(self) -> int:
        consumer = self._app.consumer
        ours = [p for p in consumer.assignment() if p.topic == self._settings.kafka_results_topic]
        ends = await consumer.highwaters(*ours) if ours else {}
        return sum([max(0, end - (await consumer.position(p) or 0)) for p, end in ends.items()])

    def _is_ready(self) -> bool:
        """The group is settled and the table recovered."""
        return self._app.tables.actives_ready and not self._app.rebalancing
