"""The posting path, beside one transaction an answer on eight connections, by the same code."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from benchmarks.figures import Figure
from benchmarks.large_ledger import answer
from benchmarks.rig import Rig
from worker.ledger.database import Database
from worker.ledger.posting import Poster, Posting, post
from worker.ledger.schema import fix_time_zone
from worker.storage import open_database

_CONNECTIONS = 8
_IN_FLIGHT = 1024
_WARM_UP = 500

Post = Callable[[Posting], Awaitable[object]]


async def posting(rig: Rig, quick: bool) -> list[Figure]:
    postings = [answer(number) for number in range(_WARM_UP + (2000 if quick else 30_000))]
    zone = rig.settings.time_zone

    def batched(databases: list[Database]) -> list[Post]:
        poster = Poster(databases[0], zone)
        return [lambda one: poster.post(*one)] * _IN_FLIGHT

    def single(databases: list[Database]) -> list[Post]:
        def on(database: Database) -> Post:
            return lambda one: database.persist_directly(lambda driver: post(driver, [one], zone))

        return list(map(on, databases))

    async def per_second(way: Callable[[list[Database]], list[Post]]) -> float:
        own = await rig.fresh()
        async with AsyncExitStack() as stack:
            databases = [
                await stack.enter_async_context(open_database(own.settings))
                for _ in range(_CONNECTIONS)
            ]
            await databases[0].persist(lambda connection: fix_time_zone(connection, zone))
            await _post_all(way(databases), postings[:_WARM_UP])
            started_at = time.perf_counter()
            await _post_all(way(databases), postings[_WARM_UP:])
            seconds = time.perf_counter() - started_at
        await own.until_posted(len(postings))
        return (len(postings) - _WARM_UP) / seconds

    ours, theirs = await per_second(batched), await per_second(single)
    basis: dict[str, float | str] = {"batched_per_s": ours, "single_per_s": theirs}
    return [Figure("ledger_vs_single", ours / theirs, "times", at_least=4, basis=basis)]


async def _post_all(tasks: list[Post], postings: list[Posting]) -> None:
    waiting = iter(postings)

    async def work(post_one: Post) -> None:
        for one in waiting:
            await post_one(one)

    await asyncio.gather(*map(work, tasks))
