"""Waiting for a state, never for a time, so that a slow machine only makes a run longer."""

import asyncio
import inspect
import time

# Only what is stuck takes this long.
PATIENCE_S = 120


async def until(find, timeout_s=PATIENCE_S, every_s=0.02):
    """What `find` gives once that is true, or None when the time is up."""
    deadline = time.monotonic() + timeout_s
    while True:
        # The last look begins after the deadline, however long this process was held up.
        is_last = time.monotonic() >= deadline
        found = find()
        if found := await found if inspect.isawaitable(found) else found:
            return found
        if is_last:
            return None
        await asyncio.sleep(every_s)
