"""Reading the end of the alerts topic."""

import asyncio
from contextlib import suppress

from aiokafka import AIOKafkaConsumer
from aiokafka.admin import AIOKafkaAdminClient
from pydantic import ValidationError

from worker.events.alert import Alert
from worker.settings import Settings
from worker.stream.cluster import client_options, sorted_errors, stop

_TIMEOUT_S = 5
_STOP_WAIT_S = 0.2
# Read beyond the limit, so that some junk or repeats do not leave the list short.
_SPARE_RECORDS = 100


async def recent_alerts(settings: Settings, limit: int) -> list[Alert]:
    """Newest first; empty without Kafka or the topic. Raises Retry or Halt if Kafka fails."""
    if not settings.kafka_bootstrap_servers:
        return []
    with sorted_errors():
        async with asyncio.timeout(_TIMEOUT_S):
            if not await _exists(settings):
                return []
            values = await _tail(settings, limit + _SPARE_RECORDS)
    alerts: dict[str, Alert] = {}
    for value in values:
        with suppress(ValidationError):
            alert = Alert.model_validate_json(value)
            alerts.setdefault(alert.id, alert)
    ordered = sorted(alerts.values(), key=lambda alert: (alert.raised_at, alert.window_start))
    return ordered[::-1][:limit]


async def _exists(settings: Settings) -> bool:
    """Asked for by name, a missing topic would be created by a broker that allows it."""
    admin = AIOKafkaAdminClient(**client_options(settings))
    try:
        await admin.start()
        return settings.kafka_alerts_topic in await admin.list_topics()
    finally:
        await admin.close()


async def _tail(settings: Settings, count: int) -> list[bytes]:
    """The last `count` records of each partition."""
    # A fetch that waits at the topic's end holds up the requests behind it.
    reader = AIOKafkaConsumer(
        settings.kafka_alerts_topic, **client_options(settings), fetch_max_wait_ms=10
    )
    values: list[bytes] = []
    try:
        await reader.start()
        partitions = list(reader.assignment())
        firsts = await reader.beginning_offsets(partitions)
        for partition, end in (await reader.end_offsets(partitions)).items():
            reader.seek(partition, max(firsts[partition], end - count))
            while await reader.position(partition) < end:
                batches = await reader.getmany(partition, timeout_ms=100)
                values += [record.value or b"" for record in batches.get(partition, [])]
    finally:
        # In a task of its own: aiokafka's stop now and then stalls, or raises CancelledError.
        await asyncio.wait([asyncio.create_task(stop(reader))], timeout=_STOP_WAIT_S)
    return values
