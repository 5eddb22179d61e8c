from datetime import date

import pytest

from tests.support.office import GivenScores
from worker.errors import Failed, Refused
from worker.ledger.erasure import erase_answers
from worker.ledger.reading import find_answers, find_story
from worker.queries.lines import Line, behind_line
from worker.records import OPERATOR, Act
from worker.rejudging import rejudge
from worker.settlement.corrections import adjust
from worker.settlement.providers import drop_match

FEBRUARY = "2026-02-10T00:00:00Z"


async def test_a_reversed_answer_leaves_nothing_anywhere_and_is_not_posted_again(office):
    scores = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]
    await office.answer("1", "acme", "hive.org/", None, scores=scores)
    await office.register("bee,Bee,hive.org")
    assert list(await office.reverse("1", "acme")) == ["1"]
    assert (await office.balances())[OPERATOR].amounts == {"USD": 500_000_000}
    assert await office.reverse("1", "acme") == {}
    assert list(await office.reverse("1")) == ["1"]
    assert await office.reverse("1") == {}
    await office.answer("1", "acme", "hive.org/", None, scores=scores)
    assert (await office.balances(), await office.faults()) == ({}, [])


async def test_a_reversed_share_is_not_claimed_and_earns_no_pool_money(office):
    await office.answer("1", "acme", "hive.org/")
    await office.reverse("1", "hive.org")
    await office.register("bee,Bee,hive.org")
    await office.close("2026-01", "10 USD")
    assert await office.money() == {"acme": "10.5"}


async def test_pool_money_that_a_correction_moves_is_traced_to_its_answer(office):
    for answer_id in ("reversed", "rejudged", "untouched"):
        await office.answer(answer_id, "acme", "birch")
    await office.close("2026-01", "12 USD")
    await office.reverse("reversed", "acme")
    await office.rejudge("rejudged", [[0, 0], [1, 1]])
    async with office.database.snapshot() as connection:
        for answer_id, lost in (("reversed", 2.5), ("rejudged", 2.5), ("untouched", 0)):
            posted, _ = await find_story(connection, answer_id)
            entries = [entry for later in posted.corrections for entry in later.entries]
            assert sum(e.amount for e in entries if e.account.name == "acme") == -lost * 10**9
        page = await behind_line(connection, "acme", Line(date(2026, 2, 1), Act.POOL))
    assert [(row.answer_id, row.amount) for row in page.items] == [
        ("reversed", -2 * 10**9),
        ("rejudged", -2 * 10**9),
    ]
    await office.close("2026-02")
    assert (await office.checked("2026-02", "acme"))["balances"][0]["closing"] == "2.5"
    assert await office.faults() == []


async def test_a_reversal_after_the_payout_carries_a_negative_balance_forward(office):
    await office.answer("fraud", "acme")
    await office.answer("fair", "birch")
    await office.close("2026-01", "10 USD")
    assert await office.paid_out("2026-01") == ["acme 6.00 USD", "birch 6.00 USD"]
    assert (await office.reverse("fraud"))["fraud"].amounts == {"USD": 6 * 10**9}
    await office.answer("february", "acme", at=FEBRUARY, revenue="2 USD")
    await office.close("2026-02")
    assert await office.paid_out("2026-02") == []
    assert (await office.checked("2026-02", "acme"))["balances"] == [
        {
            "currency": "USD",
            "opening": "6",
            "earned": "2",
            "adjustments": "-6",
            "paid": "6",
            "closing": "-4",
        }
    ]
    await office.adjust("acme", "5")
    await office.close("2026-03")
    assert await office.paid_out("2026-03") == ["acme 1.00 USD"]
    assert await office.faults() == []


async def test_a_new_judgement_replaces_the_old_once(office, database):
    await office.answer("1", "acme", "birch", scores=[[1], [0]])
    await office.answer("2", "acme")
    await office.close("2026-01", "10 USD")
    assert await office.rejudge("1", [[0], [0.5]]) == "judged again"
    assert await office.rejudge("1", [[1], [1]]) == "already judged by this judge"
    assert await office.money() == {"acme": "6", "birch": "3"}
    async with database.snapshot() as connection:
        posted, _ = await find_story(connection, "1")
        first = (await find_answers(connection, ["1"]))["1"]
    assert [later.kind for later in posted.corrections] == [
        "retraction",
        "rejudgement",
        "pool",
        "pool",
    ]
    assert (first.judge.version, posted.credited.judge.version) == ("1", "2")
    await office.reverse("1")
    assert (await office.money(), await office.faults()) == ({"acme": "6"}, [])


async def test_a_new_judgement_keeps_the_payees(office):
    await office.register("acme,Acme,hive.org")
    await office.answer("1", "hive.org/", "moss.org/")
    await office.register("acme,,moss.org")
    for host in ("hive.org", "moss.org"):
        await office.act(drop_match, "acme", host, "")
        await office.register(f"birch,Birch,{host}")
    await office.rejudge("1", [[1], [1]])
    assert await office.money() == {"acme": "1"}


async def test_a_correction_that_cannot_be_made_changes_nothing(office, database):
    await office.answer("1", "acme")
    await office.answer("erased", "acme")
    await database.persist(lambda db: erase_answers(db, ["erased"]))
    broken = GivenScores([[1]], version="2")
    broken.judge = None
    with pytest.raises(Failed):
        await rejudge("1", "why", broken, office.settings, database)
    for act, message in [
        (office.reverse("2"), "no answer 2"),
        (office.reverse("1", "birch"), "birch has no part"),
        (office.adjust("Acme", "5"), "no provider Acme"),
        (office.act(adjust, "acme", 5, "USD", "a typo", date(2962, 1, 1)), "has not begun"),
        (office.adjust("acme", "0"), "zero"),
        (office.rejudge("erased", [[1]]), "has been erased"),
    ]:
        with pytest.raises(Refused, match=message):
            await act
    assert await office.money() == {"acme": "2"}
