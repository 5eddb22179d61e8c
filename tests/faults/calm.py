"""After the last fault, no worker may be left stuck. Each step returns what is."""

import asyncio
import signal

from tests.faults.waiting import PATIENCE_S, until

_EVERY_S = 0.3


async def not_working(fleet, patience_s=PATIENCE_S):
    at_first = {}

    async def posts(worker):
        posted = await worker.posted()
        return posted is not None and posted > at_first.setdefault(worker, posted)

    return [f"{name} takes no new work" for name in await _failing(fleet, posts, patience_s)]


async def not_finished(group, proxy, patience_s=PATIENCE_S):
    async def is_finished():
        return await group.has_committed(await group.ends())

    # A backlog may take any time, so long as it shrinks.
    posted = None
    while posted != proxy.posted:
        posted = proxy.posted
        if await until(is_finished, patience_s, _EVERY_S):
            return []
    return ["the group's offsets did not reach the end of the topic"]


async def stop_all(fleet, patience_s=PATIENCE_S):
    """The auditor judges how they exit."""
    unhealthy = await _failing(fleet, lambda worker: worker.is_healthy(), patience_s)
    for worker in fleet.live:
        worker.is_removed = True
    await asyncio.gather(*(worker.stop(signal.SIGTERM) for worker in fleet.live))
    return [f"{name} is unhealthy" for name in unhealthy]


async def _failing(fleet, holds, patience_s):
    names = []

    async def holds_for_all():
        # Listed anew each time, since a worker that halts late is still replaced.
        passed = [worker for worker in list(fleet.live) if await holds(worker)]
        # So is one that halts meanwhile, and its successor has passed nothing yet.
        names[:] = [worker.name for worker in fleet.live if worker not in passed]
        return not names

    await until(holds_for_all, patience_s, _EVERY_S)
    return names
