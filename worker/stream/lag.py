"""How many answers Kafka has accepted that the workers have not finished."""

import asyncio
import time

from aiokafka import AIOKafkaConsumer, TopicPartition

from worker.settings import Settings
from worker.stream import cluster

_BROKER_TIMEOUT_S = 30
_LOOK_EVERY_S = 0.5


async def unfinished_records(settings: Settings, wait_s: float = 0) -> int:
    """Of those on the topic now, after waiting up to `wait_s` for them. Later ones do not count."""
    client = AIOKafkaConsumer(
        **cluster.client_options(settings),
        group_id=settings.kafka_group,  # only to read its offsets: this client never joins
        enable_auto_commit=False,
        isolation_level="read_committed",
    )
    try:
        with cluster.sorted_errors():
            async with asyncio.timeout(wait_s + _BROKER_TIMEOUT_S):
                await client.start()
                return await _count(client, settings.kafka_topic, time.monotonic() + wait_s)
    finally:
        await cluster.stop(client)


async def _count(client: AIOKafkaConsumer, topic: str, deadline: float) -> int:
    if topic not in await client.topics():
        return 0
    await client.end_offsets([TopicPartition(topic, 0)])  # makes the client learn the topic
    partitions = [TopicPartition(topic, number) for number in client.partitions_for_topic(topic)]
    starts, ends = await client.beginning_offsets(partitions), await client.end_offsets(partitions)
    while True:
        left = 0
        for partition in partitions:
            committed = await client.committed(partition)
            left += max(
                0, ends[partition] - (starts[partition] if committed is None else committed)
            )
        if not left or time.monotonic() >= deadline:
            return left
        await asyncio.sleep(_LOOK_EVERY_S)
