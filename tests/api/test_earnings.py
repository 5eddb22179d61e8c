import random
from collections import Counter

import pytest

from worker.months import read_month
from worker.queries.earnings import by_url
from worker.settlement.sealing import seal

MONTHS = ("2026-01", "2026-02", "2026-03")


async def ranking(office, month=None, limit=1):
    lines, after = [], None
    async with office.database.snapshot() as connection:
        while after or not lines:
            page = await by_url(connection, "a.example", month and read_month(month), after, limit)
            lines, after = lines + page.items, page.next
    return [(line.url.removeprefix("https://a.example/"), line.credits) for line in lines]


async def earn(office, month, scores):
    postings = [
        await office.judged(
            f"{month} {page} {score}",
            f"a.example/{page}",
            scores=[[score]],
            at=f"{month}-15T00:00:00Z",
        )
        for page, score in scores.items()
    ]
    await office.post(*postings)


async def test_a_url_that_leads_no_month_can_lead_them_all(office):
    for month in MONTHS:
        await earn(
            office, month, {f"{month}-{n}": 0.5 + n / 100 for n in range(6)} | {"steady": 0.3}
        )
    await seal(office.database)
    assert (await ranking(office))[0] == ("steady", 900_000_000)


@pytest.mark.parametrize("limit", [1, 3])
async def test_the_pages_rank_every_url_once_sealed_or_not(office, limit):
    draw, due = random.Random(limit), {month: Counter() for month in (None, *MONTHS)}
    for month, is_sealed in [*((month, True) for month in MONTHS), (MONTHS[1], False)]:
        pages = draw.sample(range(30), 25 if is_sealed else 3)
        scores = {str(n): draw.randint(5000, 9999) // (n + 1) for n in pages}
        await earn(office, month, {page: score / 10_000 for page, score in scores.items()})
        if is_sealed:
            await seal(office.database)
        for own in (month, None):
            due[own].update({page: score * 100_000 for page, score in scores.items()})
    for month, credits in due.items():
        found = await ranking(office, month, limit)
        assert sorted(found) == sorted(credits.items())
        assert [own for _, own in found] == sorted(credits.values(), reverse=True)
