import asyncio
from datetime import UTC, date, datetime
from unittest.mock import AsyncMock
from zoneinfo import ZoneInfo

import asyncpg
import pytest

from tests.support.books import AWAITED_LOCKS, count, has
from tests.support.events import event, eventually, run
from tests.support.office import Office
from worker.embedded.kafka import free_ports
from worker.errors import Failed, Refused, Retry
from worker.ledger import parking
from worker.ledger.database import driver_of
from worker.ledger.posting import post
from worker.settlement.sealing import seal

FEBRUARY = "2026-02-10T00:00:00Z"


async def months(sql):
    rows = await sql.fetch("SELECT answer_id, month FROM postings WHERE kind = 'answer'")
    return {answer_id: month.month for answer_id, month in rows}


async def test_the_pool_goes_to_providers_and_held_domains_to_the_last_unit(office):
    scores = [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0]]
    await office.answer("1", "birch", "acme", "hive.org/", None, scores=scores, revenue=None)
    await office.answer("2", "cedar", at=FEBRUARY, revenue=None)
    preview = await office.close("2026-01", "100 USD", preview=True)
    assert await office.money() == {}
    assert (await office.close("2026-01")).split == preview.split
    assert await office.close("2026-01") is None
    third = "33.333333333"
    assert await office.money() == {"acme": "33.333333334", "birch": third, "hive.org": third}


async def test_closings_at_once_split_the_pool_once(office):
    await office.answer("1", "acme", revenue=None)
    await office.close("2026-01", "100 USD", preview=True)
    closed = await asyncio.gather(*(office.close("2026-01") for _ in range(3)))
    assert (closed.count(None), await office.money()) == (2, {"acme": "100"})


async def test_a_close_that_fails_at_its_last_step_leaves_nothing(office, sql):
    await office.answer("1", "acme", revenue=None)
    await sql.execute("ALTER TABLE statements ADD CONSTRAINT broken CHECK (false)")
    with pytest.raises(Failed, match="the database refused"):
        await office.close("2026-01", "100 USD")
    assert (await office.money(), await count(sql, "closings")) == ({}, 0)
    await sql.execute("ALTER TABLE statements DROP CONSTRAINT broken")
    await office.close("2026-01")
    assert (await office.money(), await office.faults()) == ({"acme": "100"}, [])


async def test_what_cannot_be_closed_is_refused(office):
    await office.answer("1", "acme", scores=[[0]])
    for month, pool, message in [
        (f"{datetime.now(UTC):%Y-%m}", None, "has not ended"),
        ("2026-02", None, "close 2026-01 first"),
        ("2026-01", "5 USD", "no provider has a credit"),
    ]:
        with pytest.raises(Refused, match=message):
            await office.close(month, pool, force=True)
    await office.close("2026-01", "0 USD")
    with pytest.raises(Refused, match="2026-01 is closed"):
        await office.close("2026-01", "5 USD")


async def test_parked_events_that_may_be_the_months_keep_it_open(office, settings, database):
    later = event("later", occurred_at=FEBRUARY)
    await run([event(), later], settings(), database)
    await run([b"junk", event(query="other"), later | {"query": "other"}], settings(), database)
    with pytest.raises(Refused, match="stays open: 2 parked events"):
        await office.close("2026-01")
    for waiting in await database.persist(parking.list_parked):
        if waiting.answer_id != "later":
            await database.persist(lambda db, n=waiting.id: parking.dismiss(db, n, None))
    assert not (await office.close("2026-01")).outstanding


async def test_a_late_answer_posts_to_the_earliest_open_month_and_keeps_its_time(office, sql):
    await office.answer("on time", "acme")
    await office.close("2026-01")
    forms = ("json", "csv", "html")
    before = [await office.printed("2026-01", "acme", form) for form in forms]
    await office.answer("late", "acme")
    await office.close("2026-02")
    await office.answer("before any", "acme", at="2025-06-01T00:00:00Z")
    await office.answer("april", "acme", at="2026-04-01T00:00:00Z")
    await office.register("acme,A new name,")

    assert await months(sql) == {"on time": 1, "late": 2, "before any": 3, "april": 4}
    assert (await sql.fetchval("SELECT occurred_at FROM answers WHERE id = 'late'")).month == 1
    assert before == [await office.printed("2026-01", "acme", form) for form in forms]
    assert await office.faults() == []
    with pytest.raises(asyncpg.CheckViolationError, match="a closed month never changes"):
        await sql.execute("INSERT INTO postings (kind, month) VALUES ('export', '2026-02-01')")


async def test_a_month_is_that_of_the_ledgers_zone(settings, database, tmp_path):
    office = Office(settings(time_zone=ZoneInfo("America/Los_Angeles")), database, tmp_path)
    await office.register("old,Old,site.com,,2026-01-31")
    await office.answer("last", "site.com/", at="2026-02-01T07:59:59Z", revenue=None)
    await office.answer("first", "site.com/", at="2026-02-01T08:00:00Z", revenue=None)
    await office.close("2026-01", "5 USD")
    assert (await office.money(), await office.faults()) == ({"old": "5"}, [])


async def test_summer_time_counts_in_a_zone_that_is_also_an_abbreviation(
    settings, database, tmp_path, sql
):
    office = Office(settings(time_zone=ZoneInfo("CET")), database, tmp_path)
    await office.answer("1", "acme", at="2026-06-30T22:30:00Z")
    await seal(database)
    assert (await sql.fetchval("SELECT day FROM usage_sums"), await office.faults()) == (
        date(2026, 7, 1),
        [],
    )


async def test_only_force_closes_while_kafka_is_down(settings, database, tmp_path):
    office = Office(
        settings(kafka_bootstrap_servers=f"127.0.0.1:{free_ports(1)[0]}"), database, tmp_path
    )
    with pytest.raises(Retry, match="Kafka"):
        await office.close("2026-01")
    assert (await office.close("2026-01", force=True)).outstanding.lag is None
    with pytest.raises(Refused, match="2025-12 had no entries, and was closed with 2026-01"):
        await office.statement("2025-12", "acme")


async def test_a_close_waits_for_an_answer_that_is_being_posted(office, database):
    await office.answer("1", "acme", revenue=None)
    slow = await office.judged("2", "birch", revenue=None)
    async with database.transaction() as connection:
        await post(await driver_of(connection), [slow], ZoneInfo("UTC"))
        closing = asyncio.create_task(office.close("2026-01", "10 USD"))
        await office.answer("3", "cedar", at=FEBRUARY, revenue=None)
        assert not (await asyncio.wait([closing], timeout=0.5))[0]
    await closing
    assert await office.money() == {"acme": "5", "birch": "5"}


async def test_a_close_waits_for_a_posting_that_began_after_its_first_seal(
    office, database, sql, monkeypatch
):
    # That seal waits for every posting that is under way, and would hide the month's lock.
    monkeypatch.setattr("worker.closing.seal", AsyncMock())
    await office.answer("1", "acme", revenue=None)
    slow = await office.judged("2", "birch", revenue=None)
    async with database.transaction() as connection:
        await post(await driver_of(connection), [slow], ZoneInfo("UTC"))
        closing = asyncio.create_task(office.close("2026-01", "10 USD"))
        await eventually(lambda: has(sql, AWAITED_LOCKS, 1))
    await closing
    assert await office.money() == {"acme": "5", "birch": "5"}


async def test_a_seal_waits_for_an_earlier_id_that_commits_later(office, database, sql):
    await office.answer("0", "acme")
    slow = await office.judged("1", "acme")
    async with database.transaction() as connection:
        await post(await driver_of(connection), [slow], ZoneInfo("UTC"))
        await office.answer("2", "acme")
        sealing = asyncio.create_task(seal(database))
        assert not (await asyncio.wait([sealing], timeout=0.3))[0]
    await sealing
    assert await sql.fetchval("SELECT posting_ids FROM seals") == [1, 2, 3]
    assert await office.money() == {"acme": "3"}


async def test_another_key_must_be_asked_for(office, settings, database, tmp_path):
    await office.answer("1", "acme")
    await office.close("2026-01")
    elsewhere = Office(settings(home=tmp_path / "elsewhere"), database, tmp_path)
    with pytest.raises(Refused, match="signed with another key"):
        await elsewhere.close("2026-02")
    await elsewhere.close("2026-02", new_key=True)
    assert (await elsewhere.checked("2026-02", "acme"))["balances"][0]["opening"] == "1"
    assert await elsewhere.statement("2026-01", "acme") == await office.checked("2026-01", "acme")
    assert office.settings.signing_key.stat().st_mode & 0o077 == 0
