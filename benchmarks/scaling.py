"""1, 2 and 4 workers in one group, each with a key whose rate the LLM limits."""

import asyncio
import time
from contextlib import ExitStack

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.figures import Figure
from benchmarks.llm_server import llm_server
from benchmarks.rig import WORKER, Rig
from benchmarks.traffic import answer
from worker.embedded.kafka import free_ports

_REQUESTS_A_SECOND, _REQUESTS_AN_ANSWER = 140, 7
# Twice what that rate needs. With many more, answers finish in waves that outlast the measurement.
_IN_FLIGHT = 56
_SETTLE_S = 8


async def scaling(rig: Rig, quick: bool) -> list[Figure]:
    async with llm_server(rate=_REQUESTS_A_SECOND) as url:
        rig = rig.changed(
            llm_base_url=url,
            llm_requests_per_minute=60 * _REQUESTS_A_SECOND,
            llm_max_concurrency=_IN_FLIGHT,
        )
        rates = {n: await _rates(rig, n, 10 if quick else 30) for n in (1, 2, 4)}
    return [
        Figure(
            f"{count}_workers_vs_1",
            sum(rates[count]) / sum(rates[1]),
            "times",
            at_least=0.9 * count,
            basis={"one_per_s": rates[1][0], "each_per_s": " ".join(f"{r:.1f}" for r in each)},
        )
        for count, each in rates.items()
        if count > 1
    ]


async def _rates(rig: Rig, workers: int, seconds: int) -> list[float]:
    rig, ports = await rig.fresh(), free_ports(workers)
    backlog = 2000 + workers * (seconds + 30) * _REQUESTS_A_SECOND // _REQUESTS_AN_ANSWER
    with ExitStack() as stack:
        for port in ports:
            own = rig.changed(metrics_port=port, llm_api_key=f"key-{port}")
            stack.enter_context(own.running(*WORKER))
        await rig.until_members(workers)
        await rig.fill(map(answer, range(backlog)))
        await asyncio.sleep(_SETTLE_S)
        before, started_at = await asyncio.gather(*map(_posted_by, ports)), time.monotonic()
        await asyncio.sleep(seconds)
        after, ended_at = await asyncio.gather(*map(_posted_by, ports)), time.monotonic()
    return [(b - a) / (ended_at - started_at) for a, b in zip(before, after, strict=True)]


async def _posted_by(port: int) -> float:
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}/metrics") as response:
        families = text_string_to_metric_families(await response.text())
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == "maxshapley_events_total" and sample.labels["outcome"] == "posted"
    )
