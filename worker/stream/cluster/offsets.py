"""Noting where the workers stand before a backup, and taking them back there after a restore."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError, UnknownMemberIdError
from pydantic import BaseModel, NonNegativeInt

from worker.errors import Refused
from worker.settings import Settings
from worker.stream.cluster.clients import client_options, open_admin, sorted_errors, stop

_BROKER_TIMEOUT_S = 30


class Offsets(BaseModel):
    """Every record before these is in the ledger, or was deleted before the group began."""

    topic: str
    group: str
    partitions: dict[NonNegativeInt, NonNegativeInt]


async def read_offsets(settings: Settings) -> Offsets:
    async with _group(settings) as (client, partitions):
        standing = await _standing(client, partitions)
    numbered = {partition.partition: offset for partition, offset in standing.items()}
    return Offsets(topic=settings.kafka_topic, group=settings.kafka_group, partitions=numbered)


async def rewind(settings: Settings, saved: Offsets | None) -> tuple[int, int]:
    """To `saved`, or to the oldest records. How many are read again, and how many are deleted."""
    if saved and (saved.topic, saved.group) != (settings.kafka_topic, settings.kafka_group):
        raise Refused(f"these are the offsets of the group {saved.group} on {saved.topic}")
    async with _group(settings) as (client, partitions):
        firsts = await client.beginning_offsets(partitions)
        standing = await _standing(client, partitions)
        # A partition that the file lacks was added since.
        wanted = {p: saved.partitions.get(p.partition, 0) for p in partitions} if saved else firsts
        # Never forwards, which would skip answers.
        offsets = {p: min(wanted[p], standing[p]) for p in partitions}
        client.assign(partitions)
        try:
            await client.commit(offsets)
        except (CommitFailedError, UnknownMemberIdError):
            raise Refused(f"stop the workers of the group {settings.kafka_group} first") from None
    again = sum(max(0, standing[p] - max(offsets[p], firsts[p])) for p in partitions)
    return again, sum(max(0, firsts[p] - offsets[p]) for p in partitions)


async def _standing(
    client: AIOKafkaConsumer, partitions: list[TopicPartition]
) -> dict[TopicPartition, int]:
    """Where a worker would begin."""
    firsts = await client.beginning_offsets(partitions)
    committed = {partition: await client.committed(partition) for partition in partitions}
    return {p: firsts[p] if offset is None else offset for p, offset in committed.items()}


@asynccontextmanager
async def _group(
    settings: Settings,
) -> AsyncIterator[tuple[AIOKafkaConsumer, list[TopicPartition]]]:
    """A client that uses the group's offsets and never joins it, and the topic's partitions."""
    async with open_admin(settings) as admin:
        partitions = [
            TopicPartition(settings.kafka_topic, partition["partition"])
            for topic in await admin.describe_topics()
            if topic["topic"] == settings.kafka_topic
            for partition in topic["partitions"]
        ]
    if not partitions:
        raise Refused(f"there is no topic {settings.kafka_topic}")
    client = AIOKafkaConsumer(
        **client_options(settings),
        group_id=settings.kafka_group,
        enable_auto_commit=False,
        fetch_max_wait_ms=10,
    )
    try:
        with sorted_errors():
            async with asyncio.timeout(_BROKER_TIMEOUT_S):
                await client.start()
                yield client, sorted(partitions)
    finally:
        await stop(client)
