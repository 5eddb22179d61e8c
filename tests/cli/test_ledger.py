import subprocess
import sys

import pytest

from tests.support.events import BEES, OWLS, as_bytes, event, run, source
from worker.embedded.kafka import free_ports


async def test_balances(maxshapley, settings, database):
    domain = {"text": BEES, "url": "https://www.hive.org/dance"}
    events = [
        event("1"),
        event(
            "2", sources=[source("acme", OWLS), domain], revenue={"amount": 300, "currency": "jpy"}
        ),
        event("3", sources=[{"text": OWLS}], revenue=None),
    ]
    await run(events, settings(), database)
    held = {"credits": "0.5", "amounts": {"JPY": "150"}}
    assert maxshapley.json("balances") == [
        {"provider": "acme", "credits": "1", "amounts": {"JPY": "150", "USD": "0.002"}},
        {"provider": "birch", "credits": "0.5", "amounts": {"USD": "0.002"}},
        {"provider": "hive.org", **held, "held": held},
    ]
    assert [" ".join(line.split()) for line in maxshapley("balances").stdout.splitlines()[3:]] == [
        "hive.org 0.5 150 JPY held until claimed",
        "(unidentified sources) 0.5 held",
        "(unsupported) 0.5 stays with the operator",
    ]


async def test_show_gives_key_points_scores_evidence_shares_and_entries(
    maxshapley, settings, database, sql
):
    await run([event(query="\x1b[2J[bold]\nforged")], settings(), database)
    shown = maxshapley.json("show", "a-1")
    assert [point["text"] for point in shown["key_points"]] == [OWLS, BEES]
    acme = shown["sources"][0]
    assert (acme["support"], acme["passages"], acme["amount"]) == ([1, 0], [OWLS, None], "0.002")
    assert [(e["kind"], e["account"], e["credits"], e["amount"]) for e in shown["entries"]] == [
        ("funding", None, "-1", "-0.004"),
        ("provider", "acme", "0.5", "0.002"),
        ("provider", "birch", "0.5", "0.002"),
    ]
    text = maxshapley("show", "a-1").stdout
    assert f'1.00 acme: "{OWLS}"' in text
    assert r"\x1b[2J[bold]\nforged" in text
    assert "no answer a-2" in maxshapley("show", "a-2", exits=1).stderr

    await sql.execute("DELETE FROM answer_texts")
    assert '1.00 acme: "[erased]"' in maxshapley("show", "a-1").stdout


async def test_verify_fails_on_a_changed_ledger(maxshapley, settings, database, sql):
    await run([event()], settings(), database)
    audit = maxshapley.json("verify")
    assert audit.pop("head") == (await sql.fetchval("SELECT hash FROM seals")).hex()
    assert audit == {"ok": True, "answers": 1, "entries": 3, "unsealed": 0, "faults": []}
    await sql.execute("SET session_replication_role = replica; UPDATE entries SET amount = 0")
    assert "answer a-1: its entries do not follow" in maxshapley("verify", exits=1).stdout


async def test_parked_events_are_listed_shown_retried_and_dismissed(
    maxshapley, settings, database, sql
):
    junk, undated = b"\xff\0 junk", event(occurred_at=None)
    await run([junk, undated], settings(max_sources=1, max_in_flight=1), database)
    first, second = maxshapley.json("parked", "list")
    assert (first["origin"], second["cause"][:16]) == ("line 1", "sources: 2 items")
    assert maxshapley("parked", "show", first["id"], "--raw", text=False).stdout == junk
    assert maxshapley.json("parked", "show", second["id"])["raw"].encode() == as_bytes(undated)

    retried = maxshapley("parked", "retry", "--all", exits=1)
    assert retried.stdout == "1 posted, 0 duplicates, 1 parked\n"
    assert await sql.fetchval("SELECT occurred_at IN (SELECT received_at FROM parked) FROM answers")

    maxshapley("parked", "dismiss", first["id"], "--reason", "noise")
    await run([junk], settings(), database)
    assert maxshapley.json("parked", "list") == []
    assert [(e["state"], e["reason"]) for e in maxshapley.json("parked", "list", "--all")] == [
        ("dismissed", "noise"),
        ("retried", None),
    ]
    assert "not known" in maxshapley("parked", "dismiss", 99, exits=1).stderr
    maxshapley("parked", "retry", exits=2)


async def test_a_parked_event_that_is_sent_again_and_posted_waits_no_longer(
    maxshapley, settings, database, llm
):
    llm.script = lambda asked: asked.completion("No.")
    await run([event()], settings(), database)
    assert len(maxshapley.json("parked", "list")) == 1
    llm.script = lambda asked: None
    await run([event()], settings(), database)
    assert maxshapley.json("parked", "list") == []


def test_a_database_that_is_down_is_named_without_its_password(maxshapley):
    url = f"postgres://u:hunter2@127.0.0.1:{free_ports(1)[0]}/ledger"
    said = maxshapley("balances", database_url=url, exits=3).stderr
    assert said == "maxshapley: cannot reach the database (ConnectionRefusedError)\n"


@pytest.mark.parametrize("module", ["worker.cli", "worker.cli.reports"])
def test_help_and_balances_load_no_model_and_no_kafka_client(module):
    script = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"numpy", "ctranslate2", "aiokafka", "httpx"} & set(loaded)
