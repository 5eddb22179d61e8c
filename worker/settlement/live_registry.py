"""The registry as a running worker sees it."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from worker.credit.registry import Registry
from worker.errors import Halt, Park
from worker.ledger.batcher import Batcher
from worker.ledger.database import Database
from worker.retry import until_done
from worker.settlement.providers import all_matches

_VERSION = "SELECT max(id) FROM registry_changes"
# One check serves all the answers that were taken in this time.
_GATHER_S = 0.05
# After a judgement that took longer, the registry is checked again.
_FRESH_S = 1.0


class LiveRegistry:
    """It is read again only when it has changed."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._version: int | None = None
        self._registry = Registry([])
        self._checked_at = -math.inf
        self._one_check = asyncio.Lock()
        self._calls = Batcher(self._answer_all)
        self._ahead: asyncio.Task[None] | None = None

    async def current(self) -> Registry:
        return await self._calls.submit(None)

    def for_later(self) -> Callable[[], Awaitable[Registry]]:
        """Gives it with every change made until now. The check runs while the caller judges."""
        asked_at = time.monotonic()
        if not self._ahead or self._ahead.done():
            self._ahead = asyncio.create_task(self._check_soon())
        return lambda: self._since(max(asked_at, time.monotonic() - _FRESH_S))

    async def close(self) -> None:
        if self._ahead:
            self._ahead.cancel()
            await asyncio.wait([self._ahead])
        await self._calls.close()

    async def _check_soon(self) -> None:
        await asyncio.sleep(_GATHER_S)
        with suppress(Halt, Park):  # a caller's own check will meet the same
            await self.current()

    async def _since(self, moment: float) -> Registry:
        return self._registry if self._checked_at > moment else await self.current()

    async def _answer_all(self, calls: list[None]) -> list[Registry]:
        # One at a time, or an older reading could replace a newer one.
        async with self._one_check:
            began_at = time.monotonic()
            [(version,)] = await until_done("database", lambda: self._database.fetch(_VERSION))
            if version != self._version:
                self._registry = Registry(await self._database.persist(all_matches))
                self._version = version
            self._checked_at = began_at
        return [self._registry] * len(calls)
