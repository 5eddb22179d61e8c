"""Spans checked in other processes, each of which reads the same moment of the ledger."""

import asyncio
import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import AsyncIterable, AsyncIterator
from concurrent.futures import ProcessPoolExecutor

from worker.audit.spans import Audit, Span, check_span
from worker.cores import usable_cores
from worker.ledger.database import Database

# Each takes about 90 MB.
_MOST_PROCESSES = 4


async def check_in_processes(
    spans: AsyncIterable[Span], url: str, moment: str
) -> AsyncIterator[Audit]:
    """In the spans' order."""
    count = min(usable_cores(), _MOST_PROCESSES)
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _begin)
    running: deque[asyncio.Future[Audit]] = deque()
    try:
        async for span in spans:
            running.append(asyncio.wrap_future(pool.submit(_check, span, url, moment)))
            if len(running) > 2 * count:
                yield await running.popleft()
        while running:
            yield await running.popleft()
    finally:
        for future in running:
            future.cancel()
        await asyncio.to_thread(pool.shutdown, cancel_futures=True)


def _begin() -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent says what Ctrl-C did
    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.freeze()
    gc.set_threshold(200_000)


def _check(span: Span, url: str, moment: str) -> Audit:
    async def work() -> Audit:
        database = Database(lambda: url)
        try:
            async with database.snapshot(moment) as connection:
                return await check_span(connection, span)
        finally:
            await database.close()

    return asyncio.run(work())
