import asyncio
from datetime import UTC, datetime

import pytest

from worker.credit.payees import page_of
from worker.errors import Halt
from worker.settlement import live_registry
from worker.settlement.live_registry import LiveRegistry


@pytest.fixture
async def registry(database):
    yield (opened := LiveRegistry(database))
    await opened.close()


async def owner(reading):
    return (await reading()).owner_at(datetime.now(UTC), page_of("hive.org"))


async def test_an_answer_taken_after_an_import_sees_it_however_new_the_last_check(
    office, registry, monkeypatch
):
    monkeypatch.setattr(live_registry, "_FRESH_S", 600)
    assert await owner(registry.for_later()) is None
    await office.register("bee,Bee,hive.org")
    assert await owner(registry.for_later()) == "bee"


async def test_a_long_judgement_sees_an_import_that_ended_during_it(office, registry, monkeypatch):
    monkeypatch.setattr(live_registry, "_FRESH_S", 0.05)
    reading = registry.for_later()
    await asyncio.sleep(0.2)
    assert await owner(reading) is None
    await office.register("bee,Bee,hive.org")
    await asyncio.sleep(0.1)
    assert await owner(reading) == "bee"


async def test_a_check_made_during_judging_serves_its_answers_and_no_later_one(
    office, registry, sql, monkeypatch
):
    monkeypatch.setattr(live_registry, "_FRESH_S", 600)
    await office.register("bee,Bee,hive.org")
    readings = [registry.for_later() for _ in range(3)]
    await registry._ahead
    await sql.execute("ALTER TABLE registry_changes RENAME TO gone")
    assert [await owner(reading) for reading in readings] == ["bee"] * 3

    later = registry.for_later()
    await registry._ahead
    with pytest.raises(Halt, match="registry_changes"):
        await later()
