import asyncio

import pytest
from aiokafka.consumer import fetcher

from tests.support.books import count
from tests.support.events import eventually, numbered
from tests.support.topics import produce
from worker.app import run_from_kafka


@pytest.mark.usefixtures("topics")
async def test_fetches_gather_after_a_burst_and_rest_when_it_is_over(
    settings, database, sql, monkeypatch
):
    asked, request = [], fetcher.FetchRequest

    def noted(wait_ms, least_bytes, *rest, **options):
        asked.append((wait_ms, least_bytes))
        return request(wait_ms, least_bytes, *rest, **options)

    async def rests_again():
        return await count(sql, "answers") == 20 and (10, 2**18) in asked and asked[-1] == (500, 1)

    monkeypatch.setattr(fetcher, "FetchRequest", noted)
    await produce(settings(), [numbered(n) for n in range(20)], partition=0)
    worker = asyncio.create_task(run_from_kafka(settings(), database))
    try:
        await eventually(rests_again)
    finally:
        worker.cancel()
        await asyncio.wait([worker])
    assert asked[0] == (500, 1)
