"""Something slow to open, which only the requests that need it wait for."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Generic, TypeVar

from worker.errors import Halt
from worker.telemetry import log, trace_of

T = TypeVar("T")

REST_S = 5.0


class Opening(Generic[T]):
    """Held open by a task of its own. After a Halt it rests, and the next caller opens it anew.

    So once the operator has mended a key or a quota, the server needs no restart.
    """

    def __init__(self, opener: Callable[[], AbstractAsyncContextManager[T]]) -> None:
        self._opener = opener
        self._users = 0
        self._holder: asyncio.Task[None] | None = None
        self._opened: asyncio.Future[T] = asyncio.Future()
        self._halted: asyncio.Future[str] = asyncio.Future()

    @property
    def state(self) -> str:
        return "halted" if self._halted.done() else "ready" if self._opened.done() else "opening"

    def start(self) -> None:
        if self._holder is None or self._holder.done():
            self._opened, self._halted = asyncio.Future(), asyncio.Future()
            self._holder = asyncio.create_task(self._hold())

    @asynccontextmanager
    async def use(self) -> AsyncIterator[T]:
        self.start()
        opened, halted = self._opened, self._halted
        if not opened.done():
            ends: list[asyncio.Future[T] | asyncio.Future[str]] = [opened, halted]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if halted.done():
            raise Halt(halted.result())
        self._users += 1
        try:
            yield opened.result()
        except Halt as halt:
            _halt(halted, halt)
            raise
        finally:
            self._users -= 1

    async def close(self) -> None:
        if self._holder:
            self._holder.cancel()
            await asyncio.wait([self._holder])

    async def _hold(self) -> None:
        try:
            async with self._opener() as opened:
                self._opened.set_result(opened)
                await asyncio.shield(self._halted)
                await asyncio.sleep(REST_S)
                # Closed under them, a judge would fail events that are not at fault.
                while self._users:  # noqa: ASYNC110
                    await asyncio.sleep(REST_S)
        except Exception as error:
            _halt(self._halted, error)
            await asyncio.sleep(REST_S)


def _halt(halted: asyncio.Future[str], error: Exception) -> None:
    if not halted.done():
        halted.set_result(str(error) if isinstance(error, Halt) else trace_of(error))
        log.error("cannot take answers", cause=halted.result())
