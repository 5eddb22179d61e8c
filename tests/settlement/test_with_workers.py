"""Settlement beside worker processes on real Kafka."""

import asyncio
from decimal import Decimal

import pytest

from tests.support.books import count, earned, has
from tests.support.command import partitions_of
from tests.support.events import OWLS, event, eventually, numbered
from tests.support.topics import produce
from worker.errors import Refused
from worker.stream.lag import unfinished_records

pytestmark = pytest.mark.usefixtures("topics")


async def test_a_month_closes_while_two_workers_post_into_it(maxshapley, office, settings, sql):
    assert await unfinished_records(settings()) == 0
    await produce(settings(), [numbered(n) for n in range(50)])
    with pytest.raises(Refused, match="50 records on the topic"):
        await office.close("2026-01", "1000 USD", wait_s=0.1)

    workers = [maxshapley.start("run") for _ in range(2)]
    await eventually(lambda: [len(partitions_of(worker)) for worker in workers] == [2, 2])
    sent = 50

    closing = None
    while not await has(sql, "postings WHERE month = '2026-02-01'", 100):
        await produce(settings(), [numbered(n) for n in range(sent - 5, sent + 40)])
        sent += 40
        await eventually(lambda least=sent - 100: has(sql, "answers", least))
        if not closing and await has(sql, "answers", 200):
            closing = asyncio.create_task(office.close("2026-01", force=True))
        assert not (closing and closing.done() and closing.exception())
    await closing
    assert await unfinished_records(settings(), wait_s=90) == 0

    january = await count(sql, "postings WHERE kind = 'answer' AND month = '2026-01-01'")
    assert 200 <= january <= sent - 100
    assert await earned(sql) == {"acme": sent / Decimal(2), "birch": sent / Decimal(2)}
    due = 500 + sent * Decimal("0.002")
    assert await earned(sql, "amount") == {"acme": due, "birch": due}
    signed = await office.checked("2026-01", "acme")
    assert (
        Decimal(signed["credits"]) == Decimal(signed["pool"]["credits"]) / 2 == january / Decimal(2)
    )
    assert await office.faults() == []

    # The same workers see a new registry, and seal by themselves.
    await office.register("bee,Bee,hive.org")
    await produce(settings(), [event(sources=[{"text": OWLS, "url": "https://hive.org/"}])])
    await eventually(
        lambda: has(
            sql, "seals WHERE through = (SELECT max(id) FROM postings WHERE answer_id = 'a-1')", 1
        )
    )
    assert (await office.money())["bee"] == "0.002"
    assert await count(sql, "moves") == 0
