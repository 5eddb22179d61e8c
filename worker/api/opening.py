"""Something slow to open, which only the requests that need it wait for."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Generic, TypeVar

from worker.errors import Halt
from worker.telemetry import log, trace_of

T = TypeVar("T")


class Opening(Generic[T]):
    """Held open by a task of its own. If it fails to open, the next caller tries again."""

    def __init__(self, opener: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        self._opener = opener
        self._holder: asyncio.Task[None] | None = None
        self._outcome: asyncio.Future[T | Halt] = asyncio.Future()

    def start(self) -> None:
        if self._holder is None or self._holder.done():
            self._outcome = asyncio.Future()
            self._holder = asyncio.create_task(self._hold())

    async def get(self) -> T:
        self.start()
        # Shielded, or one caller's deadline would cancel it for all.
        outcome = await asyncio.shield(self._outcome)
        if isinstance(outcome, Halt):
            raise Halt(str(outcome))
        return outcome

    async def close(self) -> None:
        if self._holder:
            self._holder.cancel()
            await asyncio.wait([self._holder])

    async def _hold(self) -> None:
        try:
            async with self._opener() as opened:
                self._outcome.set_result(opened)
                await asyncio.Future()
        except Exception as error:
            cause = str(error) if isinstance(error, Halt) else trace_of(error)
            log.error("cannot take answers", cause=cause)
            if not self._outcome.done():
                self._outcome.set_result(Halt(cause))
