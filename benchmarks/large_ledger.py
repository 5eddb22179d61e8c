"""A ledger of any size, from seeded scores through the real splitting, posting and sealing.

python -m benchmarks.large_ledger HOME ANSWERS
"""

import asyncio
import hashlib
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path

from pydantic_core import to_json

from worker.credit.players import numbered
from worker.credit.split import split
from worker.ledger.database import Database
from worker.ledger.judgements import Posting
from worker.ledger.posting import post
from worker.ledger.schema import fix_time_zone
from worker.records import Account, Contribution, Credited, JudgeId, Kind, Policy, Usage
from worker.settings import Settings
from worker.settlement.sealing import seal
from worker.storage import open_database

MONTH = date(2026, 1, 1)
PROVIDERS = 10_000
_HELD_DOMAINS, _HELD_PART = 2_000, 0.1
_SOURCES, _BATCH, _ROUND = 6, 250, 10_000
# Provider n is retrieved 1/n as often as the first, which is in nearly half of all answers.
_POPULARITY = list(accumulate(1 / rank for rank in range(1, PROVIDERS + 1)))
_WORDS = [f"word{number}" for number in range(5000)]


def answer(number: int) -> Posting:
    draw = random.Random(number)
    words = " ".join(draw.choices(_WORDS, k=60))
    points = [words[at * 40 :][:60] for at in range(draw.randint(2, 5))]
    ranks = draw.choices(range(PROVIDERS), cum_weights=_POPULARITY, k=_SOURCES)
    held = [draw.random() < _HELD_PART for _ in ranks]
    accounts = [
        Account(Kind.UNCLAIMED, f"d{rank % _HELD_DOMAINS}.example")
        if is_held
        else Account(Kind.PROVIDER, f"p{rank}")
        for rank, is_held in zip(ranks, held, strict=True)
    ]
    sources, texts = [], []
    for position, (account, player) in enumerate(zip(accounts, numbered(accounts), strict=True)):
        scores = [draw.randint(1, 10_000) if draw.random() < 0.5 else 0 for _ in points]
        host = account.name.removesuffix(".example") + ".example"
        url = f"https://{host}/articles/{int(100_000 ** draw.random())}"
        evidence = [(0, 80) if score else None for score in scores]
        sources.append(
            Contribution(str(position), url, draw.randbytes(16), account, player, scores, evidence)
        )
        texts.append({"id": str(position), "text": words[position * 20 :], "url": url})
    answer_id = f"{draw.getrandbits(64):016x}"
    event = to_json({"id": answer_id, "query": words[:40], "answer": words[:200], "sources": texts})
    weights, revenue = [draw.randint(1, 20) for _ in points], draw.randint(1, 9_000_000)
    credited = Credited(
        answer_id,
        hashlib.sha256(event).digest(),
        datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=31 * (number % 10**6) / 10**6),
        revenue,
        "USD",
        JudgeId("seeded", "1"),
        Usage(7, 1400, 90),
        Policy(),
        points,
        weights,
        sources,
        split(sources, weights, revenue, Policy()),
    )
    return Posting(credited, event)


def settings_at(home: Path) -> Settings:
    return Settings(_env_file=None).made_private(home, None)


async def post_answers(database: Database, settings: Settings, numbers: range) -> None:
    for at in range(0, len(numbers), _BATCH):
        batch = [answer(number) for number in numbers[at : at + _BATCH]]
        await database.persist_directly(lambda db, batch=batch: post(db, batch, settings.time_zone))


async def build(home: Path, answers: int) -> float:
    """Sealed as it grows, as a worker does. Returns the seconds that sealing took."""
    settings, sealing_s = settings_at(home), 0.0
    rounds = [range(at, min(at + _ROUND, answers)) for at in range(0, answers, _ROUND)]
    async with open_database(settings) as database:
        await database.persist(lambda db: fix_time_zone(db, settings.time_zone))
        with ProcessPoolExecutor(1, get_context("spawn")) as poster:
            for posting in [poster.submit(_post_round, home, numbers) for numbers in rounds]:
                await asyncio.wrap_future(posting)
                started_at = time.perf_counter()
                await seal(database)
                sealing_s += time.perf_counter() - started_at
    return sealing_s


def _post_round(home: Path, numbers: range) -> None:
    async def work() -> None:
        async with open_database(settings := settings_at(home)) as database:
            await post_answers(database, settings, numbers)

    asyncio.run(work())


if __name__ == "__main__":
    print(
        f"Sealing took {asyncio.run(build(Path(sys.argv[1]).absolute(), int(sys.argv[2]))):.0f} s"
    )
