"""The worker's memory with a long backlog, beside a short one."""

import asyncio

import psutil

from benchmarks.figures import Figure
from benchmarks.rig import WORKER, Rig
from benchmarks.traffic import answer


async def memory(rig: Rig, quick: bool) -> list[Figure]:
    short, long = (4000, 40_000) if quick else (10_000, 1_000_000)
    [small] = await _peaks_mb(rig, short, [short])
    # The heap settles only after a while, whatever the backlog. A leak would show in the second.
    large, later = await _peaks_mb(rig, long, [short, 4 * short])
    basis: dict[str, float | str] = {f"mb_with_{short}": small, f"mb_with_{long}": large}
    return [
        Figure("memory_with_backlog", large / small, "times", at_most=1.2, basis=basis),
        Figure("memory_four_times_as_long", later / small, "times", basis={"mb": later}),
    ]


async def _peaks_mb(rig: Rig, backlog: int, counts: list[int]) -> list[float]:
    """The most so far, once each count of answers is posted."""
    rig = await rig.fresh()
    # Far beyond what the worker will reach, the same texts come again under new ids.
    events = [answer(number) for number in range(min(backlog, 2 * counts[-1]))]
    await rig.fill(events[n % len(events)] | {"id": f"backlog-{n}"} for n in range(backlog))
    peak, peaks = 0, []
    with rig.running(*WORKER) as process:
        for count in counts:
            posting = asyncio.create_task(rig.until_posted(count, process))
            while not posting.done():
                peak = max(peak, _resident_bytes(process))
                await asyncio.sleep(0.05)
            await posting
            peaks.append(peak / 1e6)
    return peaks


def _resident_bytes(worker: psutil.Process) -> int:
    # Between its fork and its own program, a child shows all of the worker's pages as its own.
    children = [child for child in worker.children() if child.cmdline() != worker.cmdline()]
    return sum(process.memory_info().rss for process in (worker, *children))
