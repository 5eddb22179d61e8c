"""One worker at full load, beside the obvious build and beside its bare HTTP requests."""

import asyncio
import sys
import time
from itertools import product
from statistics import median
from typing import NamedTuple

from benchmarks.figures import Figure
from benchmarks.rig import WORKER, Rig, cpu_s
from benchmarks.traffic import answer

_MOST_A_SECOND, _MOST_PLAIN_A_SECOND = 750, 150
_WARM_UP_S = 2
# With connections kept alive, httpx's pool slows so steeply that more would take minutes.
_PLAIN_TRIALS = [
    *product([8, 16, 32], ["default", "unbounded"]),
    *product([32, 64, 96, 128, 192, 256, 384], ["no-keepalive"]),
]
_QUICK_PLAIN_TRIALS = [(96, "no-keepalive")]
_LEADERS, _ROUNDS = 4, 3


class Load(NamedTuple):
    per_second: float
    cpu_ms: float  # for an answer


async def under_load(rig: Rig, command: tuple[object, ...], seconds: int, most: int) -> Load:
    """With a backlog that `most` answers a second would not drain."""
    rig, backlog = await rig.fresh(), most * (seconds + 2 * _WARM_UP_S)
    await rig.fill(map(answer, range(backlog)))
    with rig.running(*command) as process:
        await rig.until_posted(1, process)
        await asyncio.sleep(_WARM_UP_S)
        before, started_at, cpu_before = await rig.posted(), time.monotonic(), cpu_s(process)
        await asyncio.sleep(seconds)
        after, ended_at, cpu_after = await rig.posted(), time.monotonic(), cpu_s(process)
    if after == backlog:
        raise RuntimeError("the backlog ran out, so the rate would be too low")
    posted = after - before
    return Load(posted / (ended_at - started_at), 1000 * (cpu_after - cpu_before) / posted)


async def full_load(rig: Rig, quick: bool) -> Load:
    # A multiple of the ten seconds between sealings, so that their cost is counted.
    return await under_load(rig, WORKER, 10 if quick else 20, _MOST_A_SECOND)


async def throughput(rig: Rig, quick: bool) -> list[Figure]:
    async def plain(trial: tuple[int, str], seconds: int) -> Load:
        load = await under_load(rig, ("benchmarks.plain", *trial), seconds, _MOST_PLAIN_A_SECOND)
        print(f"plain, {trial}: {load.per_second:.1f} a second", file=sys.stderr)
        return load

    async def bare_ms(way: str) -> float:
        return 1000 * float(await rig.output("benchmarks.bare", 1000 if quick else 3000, way))

    trials = _QUICK_PLAIN_TRIALS if quick else _PLAIN_TRIALS
    tried = {trial: [await plain(trial, 6)] for trial in trials}
    # A slow spell can spoil one short trial, so the leaders get two more each.
    for trial in [] if quick else sorted(tried, key=tried.__getitem__)[-_LEADERS:] * 2:
        tried[trial].append(await plain(trial, 6))
    best = max(tried, key=lambda trial: max(tried[trial]))
    # In turns, so that a slow spell of the machine falls on each alike.
    rounds = [
        (
            *await full_load(rig, quick),
            (tried[best][0] if quick else await plain(best, 20)).per_second,
            await bare_ms("ours"),
            await bare_ms("client"),
        )
        for _ in range(1 if quick else _ROUNDS)
    ]
    ours, cpu_ms, theirs, http_ms, client_ms = map(median, zip(*rounds, strict=True))
    rates = {"worker_per_s": ours, "plain_per_s": theirs, "plain_at": f"{best[0]}, {best[1]}"}
    costs = {"worker_ms": cpu_ms, "http_ms": http_ms}
    return [
        Figure("worker_vs_plain", ours / theirs, "times", at_least=5, basis=rates),
        Figure("cpu_vs_http", cpu_ms / http_ms, "times", at_most=1.6, basis=costs),
        Figure("cpu_vs_httpx_client", cpu_ms / client_ms, "times", basis={"http_ms": client_ms}),
    ]
