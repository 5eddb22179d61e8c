"""The posting path, beside one transaction an answer on eight connections, by the same code."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from itertools import count, product

from benchmarks.figures import Figure
from benchmarks.large_ledger import answer
from benchmarks.rig import Rig
from worker.ledger.database import Database
from worker.ledger.judgements import Posting
from worker.ledger.posting import Poster, post
from worker.ledger.schema import fix_time_zone
from worker.storage import open_database

_CONNECTIONS = 8
_IN_FLIGHT = 1024

Post = Callable[[Posting], Awaitable[object]]


async def posting(rig: Rig, quick: bool) -> list[Figure]:
    turns, size = (1, 1500) if quick else (8, 8000)
    numbers, zone = count(), rig.settings.time_zone

    def singly_on(database: Database) -> Post:
        return lambda one: database.persist_directly(lambda driver: post(driver, [one], zone))

    rig, seconds = await rig.fresh(), [0.0, 0.0]
    async with AsyncExitStack() as stack:
        databases = [
            await stack.enter_async_context(open_database(rig.settings))
            for _ in range(_CONNECTIONS)
        ]
        await databases[0].persist(lambda connection: fix_time_zone(connection, zone))
        poster = Poster(databases[0], zone)
        batched: list[Post] = [lambda one: poster.post(*one)] * _IN_FLIGHT
        ways = [batched, list(map(singly_on, databases))]
        # In turns, so that a slow spell of the machine falls on each alike. The first warms up.
        for turn, way in product(range(1 + turns), (0, 1)):
            postings = [answer(next(numbers)) for _ in range(size)]
            started_at = time.perf_counter()
            await _post_all(ways[way], postings)
            seconds[way] += time.perf_counter() - started_at if turn else 0
    await rig.until_posted(next(numbers))

    ours, theirs = (turns * size / own for own in seconds)
    basis: dict[str, float | str] = {"batched_per_s": ours, "single_per_s": theirs}
    return [Figure("ledger_vs_single", ours / theirs, "times", at_least=4, basis=basis)]


async def _post_all(tasks: list[Post], postings: list[Posting]) -> None:
    waiting = iter(postings)

    async def work(post_one: Post) -> None:
        for one in waiting:
            await post_one(one)

    await asyncio.gather(*map(work, tasks))
