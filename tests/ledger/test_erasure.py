from datetime import UTC, datetime

import pytest

from tests.support.books import everything
from tests.support.events import event, numbered, run
from worker.errors import Refused
from worker.ledger.erasure import erase_answers


async def test_an_answers_text_goes_from_every_table_and_all_else_holds(
    office, settings, database, sql
):
    asked = event(query="whisper")
    sent = [
        asked,
        asked | {"answer": "A conflict."},
        asked | {"sources": 7},
        b'{"query": "whisper" "id": "a-1"}',
    ]
    await run([*sent, numbered(1), b'{"id": "b", "query": "a-1 kept"}'], settings(), database)
    await office.rejudge("a-1", [[1], [0]])
    await office.close("2026-01", force=True)
    before = await office.money(), await office.evidence("2026-01", "acme")
    assert (await everything(sql)).count("whisper") == 5

    with pytest.raises(Refused, match="no answer a-2"):
        await database.persist(lambda db: erase_answers(db, ["a-1", "a-2"]))
    for erased in ({"texts": 2, "parked": 3}, {"texts": 0, "parked": 0}):
        assert dict(await database.persist(lambda db: erase_answers(db, ["a-1"]))) == erased
        await run(sent, settings(), database)  # a redelivery brings nothing back
    left = await everything(sql)
    assert ("whisper" in left, "Owl number 1" in left, "a-1 kept" in left) == (False, True, True)
    assert (await office.money(), await office.evidence("2026-01", "acme")) == before
    assert (await office.checked("2026-01", "acme"))["credits"] == "1.5"
    assert await office.faults() == []


async def test_a_worker_erases_what_is_older_than_the_retention(office, settings, database, sql):
    new = event("new", query="recent", occurred_at=datetime.now(UTC).isoformat())
    old = event(query="whisper")
    await run(
        [old, old | {"answer": "A conflict."}, new], settings(text_retention_days=30), database
    )
    left = await everything(sql)
    assert ("whisper" in left, "recent" in left) == (False, True)
    assert (await office.money(), await office.faults()) == (
        {"acme": "0.004", "birch": "0.004"},
        [],
    )
    with pytest.raises(Refused, match="stays open: 1 parked"):
        await office.close("2026-01")


async def test_an_event_erased_while_parked_is_posted_without_its_text(
    office, settings, database, sql, llm
):
    llm.script = lambda asked: asked.completion("No.")
    await run([event(query="whisper")], settings(), database)
    await database.persist(lambda db: erase_answers(db, ["a-1"]))
    llm.script = lambda asked: None
    assert await run([event(query="whisper")], settings(), database) == {"posted": 1}
    assert "whisper" not in await everything(sql)
    await office.close("2026-01")
    assert await office.faults() == []
