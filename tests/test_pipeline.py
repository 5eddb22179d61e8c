"""Events in, ledger out, on real PostgreSQL."""

import asyncio
from dataclasses import replace
from datetime import date
from decimal import Decimal

import pytest
from prometheus_client import REGISTRY

from tests.support.books import count, earned
from tests.support.events import OWLS, as_bytes, delivery, event, numbered, run, source
from tests.support.llm_stub import error
from worker.app import open_pipeline, retry_parked
from worker.audit import verify
from worker.errors import Halt
from worker.events.headers import ID_FROM_CONTENT
from worker.judge.llm.judge import LlmJudge
from worker.ledger.parking import list_parked

HALF = Decimal("0.5")


async def test_an_answer_is_worth_one_credit_and_its_revenue(settings, database, sql):
    sources = [
        source("acme", OWLS),
        {"text": f"Barn life. {OWLS}", "url": "https://www.barn.org/owls"},
        {
            "text": f"{OWLS} So say the night watch.",
            "url": "https://vertexaisearch.cloud.google.com/x",
        },
    ]
    revenue = {"amount": "0.006", "currency": "USD"}
    assert await run([event(sources=sources, revenue=revenue)], settings(), database) == {
        "posted": 1
    }
    assert await earned(sql, "amount") == {
        "acme": Decimal("0.001"),
        "barn.org": Decimal("0.001"),
        "unidentified": Decimal("0.001"),
        "operator": Decimal("0.003"),
    }
    assert sum((await earned(sql)).values()) == 1


@pytest.mark.parametrize("changes", [{"sources": []}, {"answer": "I don't know."}, {"answer": ""}])
@pytest.mark.parametrize("policy", ["keep", "redistribute"])
async def test_nothing_to_credit_is_posted_as_unsupported(settings, database, sql, changes, policy):
    await run([event(**changes)], settings(unsupported=policy), database)
    assert await earned(sql) == {"operator": 1}
    assert (await verify(database)).faults == []


async def test_a_thousand_credits_of_0_004_make_4_00(settings, database, sql):
    events = [event(f"e{n}", answer=OWLS, sources=[source("acme", OWLS)]) for n in range(1000)]
    assert await run(events, settings(), database) == {"posted": 1000}
    assert await earned(sql, "amount") == {"acme": Decimal("4.00")}
    audit = await verify(database)
    assert (audit.answers, audit.faults) == (1000, [])


async def test_a_year_of_rupiah_does_not_overflow(settings, database, sql):
    revenue = {"amount": "999999999999999.999999998", "currency": "IDR"}
    await run([event(f"e{n}", revenue=revenue) for n in range(20)], settings(), database)
    assert (await earned(sql, "amount"))["acme"] == 10 * Decimal(revenue["amount"])


async def test_a_duplicate_costs_no_request_and_no_credit(settings, database, sql, llm):
    respelt = dict(reversed(event(occurred_at="2026-01-15T13:00:00.000000001+01:00").items()))
    assert await run([event(), respelt], settings(), database) == {"posted": 1, "duplicate": 1}
    assert await run([event()], settings(), database) == {"duplicate": 1}
    assert len(llm.asked) == 3
    assert await earned(sql) == {"acme": HALF, "birch": HALF}
    assert (await verify(database)).faults == []


async def test_of_two_bodies_the_first_stands_even_if_it_is_slower(settings, database, sql, llm):
    llm.delay_s = 0.1
    second = event(sources=[])  # needs no judge
    tally = await run([event(), second, second], settings(), database)
    assert tally == {"posted": 1, "parked": 2}
    assert await earned(sql) == {"acme": HALF, "birch": HALF}
    assert [tuple(row) for row in await sql.fetch("SELECT kind, raw FROM parked")] == [
        ("conflict", as_bytes(second))
    ]


async def test_workers_that_race_post_each_answer_once(settings, database, sql):
    events = [numbered(n) for n in range(150)]
    tallies = await asyncio.gather(*(run(e, settings(), database) for e in (events, events[::-1])))
    assert sum(tally.get("posted", 0) for tally in tallies) == 150
    assert await earned(sql) == {"acme": 75, "birch": 75}


async def test_a_crash_between_seen_and_the_credit_credits_once(settings, database, sql):
    await sql.execute("""
        CREATE FUNCTION crash() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'crash'; END $$;
        CREATE TRIGGER crash BEFORE INSERT ON entries EXECUTE FUNCTION crash()
    """)  # the id is claimed by then
    with pytest.raises(Halt, match="crash"):
        await run([event()], settings(), database)
    await sql.execute("DROP TRIGGER crash ON entries")
    assert await run([event()], settings(), database) == {"posted": 1}
    assert await earned(sql) == {"acme": HALF, "birch": HALF}


@pytest.mark.parametrize(
    ("time", "zone", "month"),
    [
        ("2026-01-31T23:30:00-08:00", "UTC", 2),
        ("2026-01-31T23:30:00-08:00", "America/Los_Angeles", 1),
        ("2026-02-01T00:00:00Z", "UTC", 2),
        ("2026-01-31T23:59:59.999999999Z", "UTC", 1),
    ],
)
async def test_months_are_half_open_in_the_ledgers_zone(settings, database, sql, time, zone, month):
    await run([event(occurred_at=time)], settings(time_zone=zone), database)
    assert await sql.fetchval("SELECT month FROM postings") == date(2026, month, 1)
    assert (await verify(database)).faults == []


async def test_a_worker_in_another_zone_is_refused(settings, database):
    await run([], settings(), database)
    with pytest.raises(Halt, match="counts months in UTC"):
        await run([event()], settings(time_zone="Asia/Jakarta"), database)


async def test_nul_anywhere_is_posted_and_undecodable_bytes_are_parked_whole(
    settings, database, sql, llm
):
    llm.script = lambda asked: error(400, "bad \0 byte") if "poison" in asked.data else None
    fact = "Owls \0 hunt."
    with_nul = event(
        query="\0", answer=fact, sources=[source("acme", fact, id="\0", url="\0", title="\0")]
    )
    junk = b"\xff\0\xfe"
    tally = await run([junk, event("p", query="poison"), with_nul, junk], settings(), database)
    assert tally == {"posted": 1, "parked": 3}
    assert await earned(sql) == {"acme": 1}
    assert dict(await sql.fetch("SELECT raw, detail FROM parked")) == {
        junk: "",
        as_bytes(event("p", query="poison")): "bad \ufffd byte",
    }


async def test_one_failed_source_parks_the_answer_and_pays_nobody(settings, database, sql, llm):
    llm.script = lambda a: a.completion("Sure!") if a.scoring and a.texts[0] == OWLS else None
    assert await run([event()], settings(), database) == {"parked": 1}
    assert await earned(sql) == {}


async def test_text_that_breaks_the_judge_blocks_nothing(settings, database, sql, monkeypatch):
    judge = LlmJudge.judge

    async def brittle(self, judged):
        return await judge(self, judged) if judged.id != "n-0" else {}[judged.answer]

    monkeypatch.setattr(LlmJudge, "judge", brittle)
    assert await run([numbered(0), numbered(1)], settings(), database) == {"parked": 1, "posted": 1}
    assert "Owl" not in await sql.fetchval("SELECT cause FROM parked")


async def test_an_account_out_of_quota_parks_nothing(settings, database, sql, llm):
    llm.script = lambda _: error(429, {"error": {"code": "insufficient_quota"}})
    with pytest.raises(Halt, match="out of quota"):
        await run([numbered(n) for n in range(50)], settings(), database)
    assert (await count(sql, "parked"), await count(sql, "answers")) == (0, 0)


async def test_a_long_run_of_failures_halts_and_a_restart_parks_no_more(
    settings, database, sql, llm
):
    llm.script = lambda asked: asked.completion("Lovely weather.")
    for first in (0, 100):
        with pytest.raises(Halt, match="more than 10 events in a row failed"):
            await run([numbered(first + n) for n in range(50)], settings(), database)
        assert await count(sql, "parked") == 10

    llm.script = lambda asked: None
    assert await run([numbered(n) for n in range(50)], settings(), database) == {"posted": 50}


async def test_scattered_failures_do_not_halt_though_they_finish_first(settings, database, llm):
    llm.delay_s = 0.2
    llm.script = lambda a: a.completion("", "content_filter") if "poison" in a.data else None
    events = [numbered(n) | ({} if n % 3 else {"query": "poison"}) for n in range(90)]
    assert await run(events, settings(), database) == {"posted": 60, "parked": 30}
    assert await run(events, settings(), database) == {"duplicate": 60, "parked": 30}


async def test_a_ledger_that_refuses_everything_does_not_drain_the_input(settings, database, sql):
    await sql.execute("ALTER TABLE postings ADD CHECK (false)")
    with pytest.raises(Halt, match="the database refused it"):
        await run([numbered(n) for n in range(40)], settings(), database)
    assert await count(sql, "parked") == 10


async def test_an_event_waits_whatever_settings_it_is_retried_with(settings, database, llm):
    llm.script = lambda asked: asked.completion("", "content_filter")
    await run([event()], settings(), database)
    for most in (1, 200, 1, 200):
        [waiting] = await database.persist(list_parked)
        await retry_parked([waiting], settings(max_sources=most), database)
    assert len(await database.persist(list_parked)) == 1


async def test_lost_connections_are_waited_out(settings, database, sql):
    async with open_pipeline(settings(), database) as pipeline:
        work = asyncio.gather(*(pipeline.handle(delivery(numbered(n))) for n in range(200)))
        for _ in range(10):
            await sql.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                " WHERE datname = current_database() AND pid <> pg_backend_pid()"
            )
            await asyncio.sleep(0.05)
        await work
    assert await earned(sql) == {"acme": 100, "birch": 100}
    assert await count(sql, "parked") == 0


@pytest.mark.parametrize("first", ["key", "file"])
async def test_a_row_with_no_id_is_not_paid_again_by_another_route(settings, database, llm, first):
    row = {"user_input": "Why?", "response": OWLS, "retrieved_contexts": [OWLS]}
    routes = {"key": (("key", "k1"),), "file": (ID_FROM_CONTENT,)}
    async with open_pipeline(settings(), database) as pipeline:

        async def sent(headers):
            return (await pipeline.handle(replace(delivery(row), headers=headers))).status

        assert [await sent(routes[first]) for _ in range(2)] == ["posted", "duplicate"]
        asked = len(llm.asked)
        del routes[first]
        assert (await sent(*routes.values()), len(llm.asked)) == ("parked", asked)
        assert await sent((("key", "k2"),)) == ("posted" if first == "key" else "parked")
        assert await sent((("key", "k3"), ("ce_revenue", "5"))) == "parked"


async def test_a_metric_counts_the_parked_events_that_still_wait(settings, database, sql):
    await run([b"{junk", b"{more junk", event()], settings(), database)
    assert REGISTRY.get_sample_value("maxshapley_parked") == 2
    await sql.execute("UPDATE parked SET resolution = 'dismissed' WHERE id = 1")
    await run([], settings(), database)
    assert REGISTRY.get_sample_value("maxshapley_parked") == 1
