"""Many callers' items, taken together in one call."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from worker.errors import Park

Item = TypeVar("Item")
Result = TypeVar("Result")

# Larger batches are no cheaper for each answer, and PostgreSQL waits longer while one is written.
_MAX_ITEMS = 64
# One batch is written out or read back while PostgreSQL works on the others.
_MOST_RUNNING = 5


class Batcher(Generic[Item, Result]):
    """A batch is what gathered while the last one ran, so a lone item never waits."""

    def __init__(self, run: Callable[[list[Item]], Awaitable[list[Result]]]) -> None:
        self._run = run
        self._waiting: deque[tuple[Item, asyncio.Future[Result]]] = deque()
        self._runners: list[asyncio.Task[None]] = []

    async def submit(self, item: Item) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        # Another runner joins only for a full batch, or all batches would be smaller.
        self._runners = [runner for runner in self._runners if not runner.done()]
        if len(self._runners) <= min(len(self._waiting) // _MAX_ITEMS, _MOST_RUNNING - 1):
            self._runners.append(asyncio.create_task(self._run_all()))
        return await result

    async def close(self) -> None:
        for runner in self._runners:
            runner.cancel()
        await asyncio.gather(*self._runners, return_exceptions=True)

    async def _run_all(self) -> None:
        while self._waiting:
            size = min(len(self._waiting), _MAX_ITEMS)
            await self._settle([self._waiting.popleft() for _ in range(size)])

    async def _settle(self, batch: list[tuple[Item, asyncio.Future[Result]]]) -> None:
        try:
            results = await self._run([item for item, _ in batch])
        except Exception as error:
            if isinstance(error, Park) and len(batch) > 1:
                # One item is at fault. Halving finds it, and lets the others through.
                await self._settle(batch[: len(batch) // 2])
                await self._settle(batch[len(batch) // 2 :])
                return
            for _, future in batch:
                if not future.done():
                    future.set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)
