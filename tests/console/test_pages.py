"""What the pages say, against sums worked out by hand."""

import asyncio
import re
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests.console.conftest import Visitor
from tests.support.events import event, eventually, run
from worker.api.app import create_app
from worker.api.services import open_services
from worker.console import stream_status
from worker.console.forms import COOKIE
from worker.errors import Retry
from worker.events.alert import Alert
from worker.proof.checking import check_statement

LADDER = [[0.3], [0.7], [1]]


async def test_an_empty_ledger_and_wrong_addresses_have_pages(visitor):
    operator, newcomer = await visitor("operator"), await visitor("provider", "new")
    for page in ("", "providers", "answers", "parked"):
        assert (await operator.get(page)).status == 200
    assert "first statement comes" in (await newcomer.get("provider", name="new")).text
    assert "Nothing has been posted" in (await newcomer.get("answers")).text
    for status, page, parameters in [
        (400, "", {"month": "soon"}),
        (400, "answer", {"id": "\0"}),
        (400, "parked", {"after": "x"}),
        (400, "parked/event", {"number": 2**63}),
        (404, "parked/event", {"number": 1}),
        (404, "provider", {"name": "nobody"}),
        (404, "statement", {"name": "nobody", "month": "2026-01"}),
        (404, "playground", {"answer": "none"}),
        (404, "nowhere", {}),
    ]:
        shown = await operator.get(page, **parameters)
        assert (shown.status, "Go to the first page" in shown.text) == (status, True)


async def test_the_overview_and_a_provider_follow_the_money(visitor, office):
    await office.answer("a", "acme", "held.example/x", scores=[[1, 0], [0, 0.5]], revenue="8 USD")
    await office.answer("b", "acme", revenue="3 EUR", at="2026-02-03T12:00:00Z")
    await office.answer("gone", "birch", revenue="100 USD")
    await office.reverse("gone")
    await office.close("2026-01", "30 USD")
    assert await office.paid_out("2026-01") == ["acme 24.00 USD"]
    auditor = await visitor("auditor")

    text = (await auditor.get()).text
    assert "Earned by sources 3.00 EUR 36.00 USD 87.5% of the credit" in text
    assert "Unsupported 2.00 USD 12.5%" in text
    assert "Unclaimed 12.00 USD" in text
    assert "Credits 2 " in text
    assert "acme 85.7% 1.50 3.00 EUR 24.00 USD held.example Unclaimed 14.3% 0.25 12.00 USD" in text
    assert "3 Feb 2026 1.00 0.00" in (await auditor.get(unit="credits")).text
    january = (await auditor.get(month="2026-01")).text
    assert "15 Jan 2026 6.00 2.00 16 Jan 2026 0.00 0.00" in january
    assert "EUR" not in january
    found = (await auditor.get("providers", search="HELD")).text
    assert ("held.example" in found, "acme" in found) == (True, False)

    text = (await auditor.get("provider", name="acme")).text
    assert "Earned 3.00 EUR 24.00 USD All time Credits 1.50" in text
    assert "Balance 3.00 EUR Earned and" in text
    assert "February 2026 Provisional 1.00 3.00 EUR" in text
    assert "January 2026 Final 0.50 24.00 USD" in text
    assert "Best pages February 2026 Page Credits Revenue Sources without a URL 1.00 3.00" in text

    acme, which = await visitor("provider", "acme"), {"name": "acme", "month": "2026-01"}
    signed, evidence = (
        await acme.get("statement", format="json", **which),
        await acme.get("evidence", **which),
    )
    lines = evidence.html.encode().splitlines()
    checked = check_statement(signed.html.encode(), lines, office.public_key)[0]
    assert checked["balances"][0]["earned"] == "24"
    assert "balance,earned,,24,USD" in (await acme.get("statement", format="csv", **which)).html
    assert (await acme.get("evidence", name="acme", month="2026-02")).status == 404


async def test_an_answer_shows_each_step_and_a_provider_its_own_side(visitor, office):
    await office.answer("a/#?&..", "acme", "birch", "cedar", scores=LADDER)

    text = (await (await visitor("auditor")).get("answer", id="a/#?&..")).text
    assert "acme 0.30 10.0% 0.100 USD birch 0.70 30.0% 0.300 USD cedar 1.00 60.0% 0.600 USD" in text
    assert (
        "0.00 to 0.30 cedar , birch , acme 30.0% ÷ 3 = 10.0% "
        "0.30 to 0.70 cedar , birch 40.0% ÷ 2 = 20.0% "
        "0.70 to 1.00 cedar 30.0% ÷ 1 = 30.0%"
    ) in text

    own = await (await visitor("provider", "birch")).get("answer", id="a/#?&..")
    assert "Key point 1 100.0% × 0.70 70.0% Shared with other sources" in own.text
    assert "−40.0% Your share 30.0% 0.300 USD" in own.text
    assert "private question" not in own.html


async def test_the_working_follows_the_policy_and_outlives_erasure(visitor, office, settings, sql):
    office.settings = settings(unsupported="redistribute", corroboration="3,1")
    await office.answer("a", "acme", "birch", scores=[[0.4], [0.8]])
    await sql.execute("DELETE FROM answer_texts")
    operator = await visitor("operator")

    text = (await operator.get("answer", id="a")).text
    assert "have been erased" in text
    assert "40.0% ÷ 2 = 20.0% 0.40 to 0.80 birch 30.0% ÷ 1 = 30.0% Unsupported 30.0%" in text
    assert "acme 20.0% 8.6% 28.6% birch 50.0% 21.4% 71.4% Unsupported 30.0% −30.0% 0.0%" in text
    assert (await operator.get("playground", answer="a")).status == 400

    text = (await (await visitor("provider", "birch")).get("answer", id="a")).text
    assert "× 3/4 for a lone source 60.0%" in text
    assert "−10.0% Your part of what no source supports 21.4% Your share 71.4%" in text


async def test_a_failed_retry_says_so_and_a_good_one_posts(visitor, settings, database, llm):
    llm.script = lambda asked: asked.completion("nonsense")
    await run([event()], settings(), database)
    operator = await visitor("operator")
    assert "1 event waits" in (await operator.get()).text
    assert "Retry" not in (await (await visitor("auditor")).get("parked")).text

    async def retried():
        answered = await operator.post("parked/retry", number=1)
        return (await operator.open(answered.headers["location"])).text

    assert "The retry failed too" in await retried()
    llm.script = lambda asked: None
    assert "now posted, as answer a-1" in await retried()
    assert "Nothing is waiting" in (await operator.get("parked")).text


@pytest.fixture
def priced(variables):
    variables.update(llm_input_price=Decimal(2), llm_output_price=Decimal(10))


@pytest.mark.usefixtures("priced", "posted")
async def test_judging_is_priced(visitor):
    # Five requests, each of 100 tokens read and 7 written.
    text = (await (await visitor("operator")).get()).text
    assert "LLM cost 0.00135 USD Per 1,000 answers 0.68 USD LLM requests 5 Tokens read 500" in text


@pytest.fixture
def watched(variables):
    """The broker is never reached: the tests stand in for both readers of it."""
    variables["kafka_bootstrap_servers"] = "kafka.invalid:9092"


@pytest.mark.usefixtures("watched")
async def test_no_page_waits_for_kafka_or_fails_with_it(visitor, monkeypatch):
    replies, now = asyncio.Queue(), datetime(2026, 1, 15, 12, tzinfo=UTC)

    async def read(*_):
        if isinstance(reply := await replies.get(), Exception):
            raise reply
        return reply

    async def shows(words):
        return words in (await operator.get("stream")).text

    monkeypatch.setattr(stream_status, "recent_alerts", read)
    monkeypatch.setattr(stream_status, "unfinished_records", read)
    monkeypatch.setattr(stream_status, "_FRESH_S", 0)
    operator = await visitor("operator")
    assert "Asking Kafka" in (await operator.get()).text

    replies.put_nowait(Retry("no broker answers"))
    await eventually(lambda: shows("Kafka cannot be read: no broker answers"))

    times = dict.fromkeys(["window_start", "window_end", "raised_at"], now)
    counts = {"value": 0.5, "baseline": 0.21, "answers": 100, "baseline_answers": 1200}
    replies.put_nowait([Alert(id="1", kind="share_jump", provider="acme", **times, **counts)])
    replies.put_nowait(1234)
    await eventually(lambda: shows("judged 1,234 Share jump acme went from 21.0% to 50.0%"))


async def test_a_provider_and_a_held_domain_of_one_name_have_a_row_each(office, visitor):
    await office.answer(
        "1", "news.example", "news.example/a", scores=[[1, 0], [0, 0.5]], revenue="4 USD"
    )
    await office.close("2026-01")
    operator = await visitor("operator")
    page = await operator.get("provider", name="news.example")
    assert re.findall(r"Final (Unclaimed )?\S+ (\S+) USD", page.text) == [
        ("", "2.00"),
        ("Unclaimed ", "1.00"),
    ]
    files = [await operator.client.get(link) for link in page.links if "format=json" in link]
    assert [file.json()["balances"][0]["earned"] for file in files] == ["2", "1"]


async def test_a_timeout_is_a_page(settings, database, sql):
    async with open_services(settings(http_timeout_s=0.2), database) as services, sql.transaction():
        await sql.execute("LOCK sessions")
        waiting = Visitor(create_app(services))
        waiting.client.cookies.set(COOKIE, "any")
        page = await waiting.get("parked")
    assert (page.status, page.headers["content-type"]) == (504, "text/html; charset=utf-8")
    assert "Not finished in 0.2 s" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]


async def test_another_month_of_a_held_domain_is_still_the_domains(office, visitor):
    await office.answer("1", "hive.org", "hive.org/dance")
    page = await (await visitor("auditor")).get("answers", name="hive.org", held="true")
    assert page.fields["held"] == "true"
