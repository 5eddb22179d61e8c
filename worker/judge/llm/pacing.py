"""Keeping under a limit per minute."""

import asyncio
import time

# Servers enforce a limit per minute over far shorter spans, so only this much goes out at once.
_BURST_S = 1.0


class Pace:
    def __init__(self, per_minute: float | None) -> None:
        self.is_limited = per_minute is not None
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._paid_off_at = 0.0
        self._queue = asyncio.Lock()

    async def take(self, amount: int) -> None:
        """Wait, in turn, until what was taken before is paid off."""
        async with self._queue:
            if (wait_s := self._paid_off_at - time.monotonic()) > 0:
                await asyncio.sleep(wait_s)
            self.charge(amount)

    def charge(self, amount: int) -> None:
        """Count `amount` without waiting. A negative one gives back what was overestimated."""
        start = max(self._paid_off_at, time.monotonic() - _BURST_S)
        self._paid_off_at = start + amount * self._seconds_each
