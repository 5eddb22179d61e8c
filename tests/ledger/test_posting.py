import asyncio
from dataclasses import replace
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.books import AWAITED_LOCKS, count, earned, has
from tests.support.events import eventually, model
from worker.attribute import attribute
from worker.errors import Conflict, Park
from worker.judge import open_judge
from worker.ledger.database import driver_of
from worker.ledger.judgements import Posting
from worker.ledger.posting import Poster, post
from worker.records import Policy

ZONE = ZoneInfo("UTC")


@pytest.fixture
async def credited(settings):
    async with open_judge(settings()) as judge:
        return await attribute(model(), judge, Policy("keep", (3, 1)), datetime.now(UTC))


@pytest.fixture
def poster(database):
    return Poster(database, ZONE)


async def test_what_is_posted_is_read_back_whole(poster, credited):
    assert await poster.find(credited.answer_id) is None
    assert await poster.post(credited, b"{}") is credited
    assert await poster.find(credited.answer_id) == credited


async def test_of_two_bodies_in_one_batch_the_first_stands(poster, credited, sql):
    other = replace(credited, content_hash=b"other")
    standing = await asyncio.gather(poster.post(credited, b"{}"), poster.post(other, b"{}"))
    assert standing == [credited, credited]
    assert await count(sql, "postings") == 1


async def test_one_bad_answer_in_a_batch_does_not_fail_the_others(poster, credited, sql):
    batch = [replace(credited, answer_id=f"e{n}") for n in range(20)]
    batch[7] = replace(batch[7], revenue=10**40)
    results = await asyncio.gather(*(poster.post(c, b"{}") for c in batch), return_exceptions=True)
    assert [n for n, result in enumerate(results) if isinstance(result, Park)] == [7]
    assert sum((await earned(sql)).values()) == 19


@pytest.mark.parametrize("isolation", ["read committed", "repeatable read", "serializable"])
async def test_a_commit_waits_for_the_disk_and_sees_others_whatever_the_servers_defaults(
    database, sql, poster, credited, isolation
):
    name = await sql.fetchval("SELECT current_database()")
    await sql.execute(f"""
        ALTER DATABASE {name} SET synchronous_commit = off;
        ALTER DATABASE {name} SET default_transaction_isolation = '{isolation}';
        CREATE TABLE at_commit (durable text, isolation text);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO at_commit
            SELECT current_setting('synchronous_commit'), current_setting('transaction_isolation');
            RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER note AFTER INSERT ON answers INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION note()
    """)
    await database.close()
    shown = await database.persist(lambda db: db.exec_driver_sql("SHOW synchronous_commit"))
    assert shown.scalar() == "on"
    for answer_id in ("prepares the call", "uses it again"):
        await poster.post(replace(credited, answer_id=answer_id), b"{}")
    assert await sql.fetch("TABLE at_commit") == [("on", "read committed")] * 2


async def test_the_largest_revenue_is_read_back_whole(poster, settings):
    most = model(revenue={"amount": "999999999999999.999999999", "currency": "IDR"})
    async with open_judge(settings()) as judge:
        credited = await attribute(most, judge, Policy(), datetime.now(UTC))
    await poster.post(credited, b"{}")
    assert await poster.find(credited.answer_id) == credited
    assert sum(credited.split.amounts) == 10**24 - 1


@pytest.mark.parametrize("ids", [("key", "hash"), ("hash", "key")])
async def test_a_text_that_comes_by_two_routes_at_once_is_paid_once(
    database, poster, credited, sql, ids
):
    first, second = (Posting(replace(credited, answer_id=id_), b"{}", "hash") for id_ in ids)
    async with database.transaction() as connection:
        await post(await driver_of(connection), [first], ZONE)
        later = asyncio.create_task(poster.post(*second))
        await eventually(lambda: has(sql, AWAITED_LOCKS, 1))
    with pytest.raises(Conflict, match="by another route"):
        await later
    assert await sql.fetch("SELECT id FROM answers") == [(ids[0],)]


@pytest.mark.parametrize(
    ("ids", "paid"), [(["a", "hash", "b"], ["a", "b"]), (["hash", "a", "b"], ["hash"])]
)
async def test_in_one_batch_the_first_route_of_a_text_stands(poster, credited, sql, ids, paid):
    results = await asyncio.gather(
        *(poster.post(replace(credited, answer_id=id_), b"{}", "hash") for id_ in ids),
        return_exceptions=True,
    )
    assert [r.answer_id for r in results if not isinstance(r, Conflict)] == paid
    assert sum((await earned(sql)).values()) == len(paid)


async def test_twins_are_left_out_of_a_batch_that_posts_the_rest(database, credited):
    def by(id_, content):
        return Posting(replace(credited, answer_id=id_), b"{}", content)

    async def posted(*batch):
        return set(await database.persist_directly(lambda db: post(db, list(batch), ZONE)))

    assert await posted(by("key", "one"), by("two", "two")) == {"key", "two"}
    # A key that is taken by other content does not decide the route of its text.
    rest = [by("key", "three"), by("three", "three"), by("plain", None), by("again", "one")]
    assert await posted(by("one", "one"), by("b", "two"), *rest) == {"three", "plain", "again"}


@pytest.mark.parametrize("shared", ["id", "content"])
async def test_batches_in_opposite_orders_do_not_deadlock(database, credited, sql, shared):
    def batch(worker, names):
        if shared == "id":
            return [Posting(replace(credited, answer_id=name), b"{}") for name in names]
        return [Posting(replace(credited, answer_id=worker + name), b"{}", name) for name in names]

    async def posted(postings):
        async with database.transaction() as connection:  # which does not try again
            return await post(await driver_of(connection), postings, ZONE)

    async with database.transaction() as connection:
        # In the order given, each would take its first and wait for this one.
        await post(await driver_of(connection), batch("0", "b"), ZONE)
        both = asyncio.gather(posted(batch("1", "abc")), posted(batch("2", "cba")))
        await eventually(lambda: has(sql, AWAITED_LOCKS, 2))
    assert sum(map(len, await both)) == (2 if shared == "id" else 6)


@pytest.mark.parametrize("content", [None, "hash"])
async def test_a_plan_made_for_an_empty_ledger_does_not_read_it_whole_as_it_grows(
    database, credited, sql, content
):
    await sql.execute("VACUUM ANALYZE")
    batches = [
        [
            Posting(replace(credited, answer_id=name), b"{}", content and content + name)
            for name in (f"{batch}-{n}" for n in range(32))
        ]
        for batch in range(12)
    ]
    async with database.transaction() as connection:
        for batch in batches:
            await post(await driver_of(connection), batch, ZONE)
        read = await connection.exec_driver_sql("""
            SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
            WHERE relnamespace = 'public'::regnamespace
        """)
    assert 384 <= read.scalar() <= 10 * 384


async def test_each_row_of_a_batch_goes_to_its_own_answer(office, sql):
    await office.answer("m", "old")
    await office.close("2026-01")
    times = {"z": "2026-01-05T00:00:00Z", "m": "2026-02-05T00:00:00Z", "a": "2026-03-05T00:00:00Z"}
    await office.post(*[await office.judged(id_, id_, at=at) for id_, at in times.items()])
    assert await sql.fetch("""
        SELECT answer_id, entries.account, source_credits.account, extract(month FROM month)::int
        FROM postings JOIN entries ON id = posting_id JOIN source_credits USING (posting_id)
        WHERE entries.account_kind = 'provider' ORDER BY id
    """) == [("m", "old", "old", 1), ("z", "z", "z", 2), ("a", "a", "a", 3)]
    assert await office.faults() == []


async def test_full_batches_run_side_by_side_and_post_each_id_once(poster, credited, sql):
    batch = [replace(credited, answer_id=f"e{n % 300}") for n in range(900)]
    standing = await asyncio.gather(*(poster.post(c, b"{}") for c in batch))
    assert standing == batch
    assert sum(stands is sent for stands, sent in zip(standing, batch, strict=True)) == 300
    assert sum((await earned(sql)).values()) == 300
