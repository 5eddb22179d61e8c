"""The posting path, beside one transaction an answer with the same SQL on eight connections."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from zoneinfo import ZoneInfo

from sqlalchemy.ext.asyncio import AsyncConnection

from benchmarks.figures import Figure
from benchmarks.large_ledger import answer
from benchmarks.rig import Rig
from worker.ledger.database import Database, driver_of
from worker.ledger.posting import Poster, Posting, post
from worker.ledger.schema import fix_time_zone
from worker.storage import open_database

_CONNECTIONS = 8
_IN_FLIGHT = 1024
_WARM_UP = 500

Post = Callable[[Posting], Awaitable[object]]


async def post_alone(database: Database, one: Posting, zone: ZoneInfo) -> None:
    """Our SQL, in a transaction of SQLAlchemy's."""

    async def work(connection: AsyncConnection) -> None:
        await post(await driver_of(connection), [one], zone)

    await database.persist(work)


async def posting(rig: Rig, quick: bool) -> list[Figure]:
    postings = [answer(number) for number in range(_WARM_UP + (2000 if quick else 30_000))]
    zone = rig.settings.time_zone

    def batched(database: Database) -> Post:
        poster = Poster(database, zone)
        return lambda one: poster.post(*one)

    def single(database: Database) -> Post:
        return lambda one: post_alone(database, one, zone)

    async def per_second(way: Callable[[Database], Post], at_once: int) -> float:
        own = await rig.fresh()
        async with open_database(own.settings) as database:
            await database.persist(lambda connection: fix_time_zone(connection, zone))
            await _post_all(way(database), postings[:_WARM_UP], at_once)
            started_at = time.perf_counter()
            await _post_all(way(database), postings[_WARM_UP:], at_once)
            seconds = time.perf_counter() - started_at
        await own.until_posted(len(postings))
        return (len(postings) - _WARM_UP) / seconds

    ours, theirs = await per_second(batched, _IN_FLIGHT), await per_second(single, _CONNECTIONS)
    basis: dict[str, float | str] = {"batched_per_s": ours, "single_per_s": theirs}
    return [Figure("ledger_vs_single", ours / theirs, "times", at_least=4, basis=basis)]


async def _post_all(post_one: Post, postings: list[Posting], at_once: int) -> None:
    waiting = iter(postings)

    async def work() -> None:
        for one in waiting:
            await post_one(one)

    await asyncio.gather(*(work() for _ in range(at_once)))
