"""The worker's memory with a long backlog, beside a short one."""

import asyncio

from benchmarks.figures import Figure
from benchmarks.rig import WORKER, Rig
from benchmarks.traffic import answer


async def memory(rig: Rig, quick: bool) -> list[Figure]:
    short, long = (4000, 40_000) if quick else (10_000, 1_000_000)
    # The long one is watched for three times as many answers, so that a leak would show too.
    small, large = await _peak_mb(rig, short, short), await _peak_mb(rig, long, 3 * short)
    basis: dict[str, float | str] = {f"mb_with_{short}": small, f"mb_with_{long}": large}
    return [Figure("memory_with_backlog", large / small, "times", at_most=1.2, basis=basis)]


async def _peak_mb(rig: Rig, backlog: int, watched: int) -> float:
    rig = await rig.fresh()
    # Far beyond what the worker will reach, the same texts come again under new ids.
    events = [answer(number) for number in range(min(backlog, 2 * watched))]
    await rig.fill(events[n % len(events)] | {"id": f"backlog-{n}"} for n in range(backlog))
    with rig.running(*WORKER) as process:
        peak, posting = 0, asyncio.create_task(rig.until_posted(watched, process))
        while not posting.done():
            peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
            await asyncio.sleep(0.05)
        await posting
    return peak / 1e6
