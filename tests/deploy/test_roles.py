"""What each role of roles.sql can do on real PostgreSQL, and what it cannot."""

import asyncio
import json
from pathlib import Path

import asyncpg
import pytest

from tests.deploy.commands import run_all
from tests.deploy.conftest import DUTIES
from tests.support.books import connected
from tests.support.events import BEES, OWLS, event, source, write_lines
from worker.errors import Halt
from worker.ledger.roles import grant
from worker.storage import open_database

SUMS = {"account_sums", "month_sums", "day_sums", "url_sums", "usage_sums"}
REWRITABLE = {
    "worker": SUMS | {"answer_texts", "parked"},
    "server": SUMS | {"answer_texts", "parked", "sessions"},
    "operator": SUMS | {"answer_texts", "parked", "providers", "matches", "pools", "tokens"},
    "auditor": set(),
}


async def tables_with(sql, role, privileges):
    rows = await sql.fetch(
        "SELECT relname FROM pg_class"
        " WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')"
        " AND NOT relispartition AND CASE WHEN $2 IN ('SELECT', 'INSERT', 'UPDATE')"
        "  THEN has_any_column_privilege($1, oid, $2) ELSE has_table_privilege($1, oid, $2) END",
        role,
        privileges,
    )
    return {row[0] for row in rows}


async def grant_as(url, settings):
    async with open_database(settings(database_url=url)) as database, database.transaction() as db:
        return await grant(db)


async def test_every_table_has_a_decided_grant_and_the_books_can_only_grow(ledger):
    async with connected(ledger.url()) as sql:
        every = await tables_with(sql, ledger.name, "SELECT")
        reads, adds, rewrites = {}, {}, {}
        for duty in DUTIES:
            role = f"{ledger.name}_{duty}"
            reads[duty] = await tables_with(sql, role, "SELECT")
            adds[duty] = await tables_with(sql, role, "INSERT")
            rewrites[duty] = await tables_with(sql, role, "UPDATE")
            rewrites[duty] |= await tables_with(sql, role, "DELETE")
            assert await tables_with(sql, role, "TRUNCATE, TRIGGER, REFERENCES") == set()
    assert every - reads["auditor"] == {"tokens", "sessions"}, "decide in worker/ledger/roles.py"
    assert every - adds["operator"] == {"sessions", "alembic_version"}
    assert rewrites == REWRITABLE
    assert adds["auditor"] == set()
    assert not reads["worker"] & {"providers", "tokens", "sessions"}
    assert not adds["server"] & {"tokens", "providers", "matches", "pools", "closings", "moves"}
    assert adds["server"] - adds["worker"] == {"sessions"}


async def test_the_worker_cannot_rewrite_the_books_or_switch_off_their_guards(ledger):
    attempts = [
        "UPDATE entries SET amount = 0",
        "UPDATE parked SET fingerprint = ''",
        "UPDATE alembic_version SET version_num = '0001'",
        "SET session_replication_role = replica",
        "DROP TRIGGER require_balance ON entries",
        "DROP FUNCTION refuse_change CASCADE",
        "CREATE TEMPORARY TABLE closings (month date)",
        "CREATE TABLE mine ()",
        "CREATE SCHEMA mine",
        "DROP SCHEMA public CASCADE",
        f"DROP DATABASE {ledger.name}",
        f"SET ROLE {ledger.name}",
    ]
    for table in ("answers", "postings", "entries", "source_credits", "seals", "closings"):
        attempts += [
            f"DELETE FROM {table}",
            f"TRUNCATE {table} CASCADE",
            f"ALTER TABLE {table} DISABLE TRIGGER USER",
            f"DROP TABLE {table} CASCADE",
        ]
    async with connected(ledger.url("worker")) as sql:
        for attempt in attempts:
            # The triggers raise another error, so this is the role's doing.
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await sql.execute(attempt)


async def test_granting_again_takes_back_what_was_added_by_hand(ledger, settings):
    worker = f"{ledger.name}_worker"
    async with connected(ledger.url()) as sql:
        await sql.execute(f"GRANT UPDATE (amount), DELETE ON entries TO {worker}")
        await sql.execute(f"REVOKE INSERT ON entries FROM {worker}")
        granted = await asyncio.gather(*(grant_as(ledger.url(), settings) for _ in range(3)))
        assert granted == [[f"{ledger.name}_{duty}" for duty in DUTIES]] * 3
        holds = [
            "entries" in await tables_with(sql, worker, privilege)
            for privilege in ("INSERT", "UPDATE", "DELETE")
        ]
    assert holds == [True, False, False]


async def test_no_grant_is_made_that_would_mean_nothing(ledger, settings):
    with pytest.raises(Halt, match="only the owner"):
        await grant_as(ledger.url("operator"), settings)
    async with connected(ledger.admin_url) as admin:
        await admin.execute(f"GRANT {ledger.name} TO {ledger.name}_server")
        with pytest.raises(Halt, match="_server has the rights of the owner"):
            await grant_as(ledger.url(), settings)
        await admin.execute(f"GRANT TEMPORARY ON DATABASE {ledger.name} TO PUBLIC")
        with pytest.raises(Halt, match="_worker may create tables"):
            await grant_as(ledger.url(), settings)


def test_a_month_from_posting_to_payout_under_the_roles(bare_ledger, variables):
    def by(duty, *lines, **changes):
        return [(line, {"database_url": bare_ledger.url(duty)} | changes) for line in lines]

    hive = {"text": BEES, "url": "https://hive.org/dance"}
    events = [event("1"), event("2", sources=[source("acme", OWLS), hive]), event("fraud")]
    write_lines(Path("good.jsonl"), events)
    write_lines(Path("big.jsonl"), [event("big")])
    write_lines(Path("junk.jsonl"), [b"junk", b"junk", b'{"id": "broken"}'])
    Path("p.csv").write_text("provider,name,match\nbee,Bee,hive.org\nbee,Bee,hive.net\n")
    parking = by("worker", "run --file big.jsonl", "run --file junk.jsonl", max_sources=1)
    steps = [
        *by(None, "migrate"),
        *by("worker", "run --file good.jsonl"),
        *parking,
        *by(
            "operator",
            "parked retry 1",
            "erase broken",
            "parked dismiss --all --reason junk",
            "providers import p.csv",
            "providers drop bee hive.net",
            "providers hold bee",
            "providers release bee",
            "reverse fraud --reason bot",
            "adjust birch 1.00 USD --reason agreed",
            "pool set 2026-01 5.00 USD",
            "pool set 2026-01 1000.00 USD",
            "close 2026-01",
            "payouts export 2026-01",
            "erase 2",
            "tokens create --role ingest",
            "tokens revoke 1",
        ),
        *by("operator", "rejudge 1", llm_model="newer"),
        # It seals the operator's postings, and erases all text that is left.
        *by("worker", "run --file good.jsonl", text_retention_days=1e-9),
        *by(
            "auditor",
            "balances",
            "show 1",
            "providers list",
            "statement 2026-01 --folder statements",
            "parked list --all --json",
            "payouts list 2026-01 --json",
            "verify --json",
        ),
    ]
    printed = run_all(variables, steps, exits=[int(step in parking) for step in steps])

    assert f"Privileges are set for {bare_ledger.name}_worker, " in printed[0]
    parked, payouts, audit = map(json.loads, printed[-3:])
    assert [one["state"] for one in parked] == ["erased"] * 3
    assert [payout["provider"] for payout in payouts] == ["acme", "bee", "birch"]
    assert (audit["ok"], audit["answers"], audit["unsealed"]) == (True, 4, 0)
