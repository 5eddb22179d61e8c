"""Measures how fast `live` reads and recovers: `python -m tests.live.rate`."""

import asyncio
import random
import tempfile
import time
from pathlib import Path

import psutil

from tests.live.running import Live, put
from tests.live.traffic import result
from tests.support.command import Command
from worker.embedded.kafka import Kafka
from worker.settings import Settings
from worker.stream.cluster import ensure_topics

TOTAL = 100_000


def results():
    """1.2 kB each, with five of 200 providers, over ten windows."""
    draw = random.Random(0)
    scores = {"player": 0, "support": [0.5] * 4, "evidence": [[100, 200]] * 4}
    for number in range(TOTAL):
        shares = {f"p{n}": 0.16 for n in draw.sample(range(200), 5)}
        item = result(f"a-{number}", 10 * number // TOTAL, 0.2, **shares)
        sources = [source | scores for source in item["sources"]]
        yield item | {"sources": sources, "key_points": item["key_points"] * 8}


async def seconds_to_fill(live):
    """From the start of its process."""
    process = psutil.Process(live.process.pid)
    started = time.monotonic()
    while live.metrics().get("kept_answers") != TOTAL:
        await asyncio.sleep(0.5)
    print(f"  {process.memory_info().rss >> 20} MiB, load {psutil.getloadavg()[0]:.1f}")
    return time.monotonic() - started


async def measure(folder):
    async with Kafka(folder / "kafka") as kafka:
        variables = {"kafka_bootstrap_servers": kafka.address()}
        settings, command = Settings(**variables), Command(variables, folder)
        await ensure_topics(settings)
        await put(settings, settings.kafka_results_topic, results())
        try:
            print(f"{TOTAL / await seconds_to_fill(Live(command)):.0f} results a second")
            command.end_all()
            print(f"{await seconds_to_fill(Live(command)):.1f} s to restart and recover them")
        finally:
            command.end_all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        asyncio.run(measure(Path(name)))
