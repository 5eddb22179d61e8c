"""From a Kafka record to its commit in the ledger, at half of the worker's full load."""

import asyncio
import time

import numpy as np
import orjson
from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks.figures import Figure
from benchmarks.llm_server import ROUND_TRIP_S
from benchmarks.rig import WORKER, Rig
from benchmarks.throughput import full_load
from benchmarks.traffic import answer
from worker.settings import Settings

_WARM_UP_S = 3


async def latency(rig: Rig, quick: bool) -> list[Figure]:
    as_shipped = Settings.model_fields["llm_max_concurrency"].default
    return [
        await _p99("record_to_commit_p99", rig, quick),
        await _p99(
            "record_to_commit_p99_by_default", rig.changed(llm_max_concurrency=as_shipped), quick
        ),
    ]


async def _p99(name: str, rig: Rig, quick: bool) -> Figure:
    """Timed from a fixed schedule, so that a slow answer hides no later one."""
    per_second = round((await full_load(rig, quick)).per_second / 2)
    rig = await rig.fresh()
    seconds = _WARM_UP_S + (10 if quick else 60)
    first, *events = map(answer, range(1 + per_second * seconds))
    records = [(orjson.dumps(event), event["id"].encode()) for event in events]
    with rig.running(*WORKER) as process:
        await rig.fill([first])
        await rig.until_posted(1, process)
        start = time.time() + 0.5
        due = {key: start + number / per_second for number, (_, key) in enumerate(records)}
        async with rig.producer() as producer:
            for value, key in records:
                await asyncio.sleep(due[key] - time.time())
                await producer.send(rig.variables["kafka_topic"], value, key)
        await rig.until_posted(1 + len(records), process)
        published = await _published_at(rig, 1 + len(records))
    added = [1000 * (published[key] - at - 2 * ROUND_TRIP_S) for key, at in due.items()]
    median, p99 = np.percentile(added[per_second * _WARM_UP_S :], [50, 99])
    basis: dict[str, float | str] = {"median_ms": median, "per_s": per_second}
    return Figure(name, p99, "ms", at_most=100, basis=basis)


async def _published_at(rig: Rig, count: int) -> dict[bytes, float]:
    """The worker stamps a result only once it has heard that the commit is on disk."""
    settings, times = rig.settings, {}
    async with AIOKafkaConsumer(
        bootstrap_servers=settings.kafka_bootstrap_servers, auto_offset_reset="earliest"
    ) as reader:
        topic = settings.kafka_results_topic
        reader.assign([TopicPartition(topic, n) for n in range(settings.kafka_partitions)])
        while len(times) < count:
            record = await reader.getone()
            times[record.key] = record.timestamp / 1000
    return times
