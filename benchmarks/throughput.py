"""One worker at full load, beside the obvious build and beside its bare HTTP requests."""

import asyncio
import sys
import time
from itertools import product
from typing import NamedTuple

from benchmarks.figures import Figure
from benchmarks.rig import WORKER, Rig, cpu_s
from benchmarks.traffic import answer

_MOST_A_SECOND, _MOST_PLAIN_A_SECOND = 700, 150
_WARM_UP_S = 2
_PLAIN_TRIALS = list(product([8, 16, 24, 32, 48, 96], ["default", "unbounded", "no-keepalive"]))
_QUICK_PLAIN_TRIALS = [(32, "no-keepalive")]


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
    return await under_load(rig, WORKER, 10 if quick else 30, _MOST_A_SECOND)


async def throughput(rig: Rig, quick: bool) -> list[Figure]:
    async def plain(trial: tuple[int, str], seconds: int) -> Load:
        load = await under_load(rig, ("benchmarks.plain", *trial), seconds, _MOST_PLAIN_A_SECOND)
        print(f"plain, {trial}: {load.per_second:.1f} a second", file=sys.stderr)
        return load

    tried = {t: await plain(t, 6) for t in (_QUICK_PLAIN_TRIALS if quick else _PLAIN_TRIALS)}
    best = max(tried, key=tried.__getitem__)
    # The luckiest of many short trials would flatter it, so it runs again for as long as ours.
    theirs = tried[best] if quick else await plain(best, 30)
    ours = await full_load(rig, quick)
    bare_ms = 1000 * float(await rig.output("benchmarks.bare", 1000 if quick else 8000))
    return [
        Figure(
            "worker_vs_plain",
            ours.per_second / theirs.per_second,
            "times",
            at_least=5,
            basis={
                "worker_per_s": ours.per_second,
                "plain_per_s": theirs.per_second,
                "plain_at": f"{best[0]} answers, {best[1]} pool",
            },
        ),
        Figure(
            "cpu_vs_http",
            ours.cpu_ms / bare_ms,
            "times",
            at_most=1.6,
            basis={"worker_ms": ours.cpu_ms, "http_ms": bare_ms},
        ),
    ]
