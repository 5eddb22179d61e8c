"""Retrying and dismissing parked events over HTTP."""

from tests.api.conftest import table
from tests.support.events import event, run
from worker.ledger.erasure import erase_parked
from worker.ledger.parking import mark_retried


async def test_a_dismissed_event_is_not_retried_and_keeps_its_reason(api, settings, database):
    await run([event()], settings(max_sources=1), database)
    for reason in ("fraud", "again"):
        dismissed = await api.post(f"/v1/parked/1/dismiss?reason={reason}", who="operator")
        assert table([dismissed.json()], "state", "reason") == [("dismissed", "fraud")]
    assert await api.items("/v1/parked") == []
    assert (await api.post("/v1/parked/1/retry", who="operator")).status_code == 422
    await database.persist(lambda db: mark_retried(db, 1))
    assert (await api.get("/v1/parked/1")).json()["event"]["reason"] == "fraud"


async def test_an_event_that_was_posted_is_not_dismissed(api, settings, database):
    await run([event()], settings(max_sources=1), database)
    assert (await api.post("/v1/parked/1/retry", who="operator")).json()["state"] == "retried"
    assert (await api.post("/v1/parked/1/dismiss", who="operator")).status_code == 422
    assert (await api.post("/v1/parked/2/dismiss", who="operator")).status_code == 404


async def test_an_erased_event_is_dismissed_only_while_it_waits(api, settings, database, sql):
    await run([event(), b"junk"], settings(max_sources=1, max_in_flight=1), database)
    await api.post("/v1/parked/1/retry", who="operator")
    await database.persist(lambda db: erase_parked(db, [1, 2]))
    for number, reason in [(1, "late"), (2, "noise"), (2, "again")]:
        await api.post(f"/v1/parked/{number}/dismiss?reason={reason}", who="operator")
    rows = await sql.fetch("SELECT resolution, reason FROM parked ORDER BY id")
    assert list(map(tuple, rows)) == [("retried", None), ("dismissed", "noise")]
