"""The routes that read answers, earnings, statements, telemetry and usage."""

import asyncio
import csv
import json
from decimal import Decimal
from urllib.parse import quote

import pytest

from tests.api.conftest import ODD_ID, table
from tests.support.events import BEES, OWLS, event, numbered, run, source
from worker.api import evidence, listing
from worker.proof.checking import check_statement
from worker.records import JudgeId, Judgement
from worker.rejudging import rejudge

ACME, CEDAR = "/v1/providers/acme", "/v1/providers/cedar"
ODD_PATH = f"/v1/answers/{quote(ODD_ID, safe='')}"
ODD_URL = "https://acme.example/night owls|100%"


async def test_earnings_by_day_month_and_url(history, api):
    async def earnings(by, **params):
        items = await api.items(f"{ACME}/earnings/{by}s", "acme", limit=1, **params)
        return table(items, by, "credits", "amount", "currency")

    assert await earnings("day") == [
        ("2026-01-16", "0.5", "0", None),
        ("2026-01-16", "0.5", "0.002", "USD"),
        ("2026-02-01", "0.5", "0.002", "USD"),
    ]
    assert len(await earnings("day", since="2026-01-16", until="2026-01-16")) == 2
    assert await earnings("month") == [
        ("2026-01", "0.5", "0", None),
        ("2026-01", "1", "15.004", "USD"),
        ("2026-02", "0", "-4", "USD"),
    ]
    for month in ({}, {"month": "2026-01"}):
        assert await earnings("url", **month) == [
            ("https://acme.example/owls", "1", "0.004", "USD"),
            (ODD_URL, "0.5", "0", None),
        ]
    assert await earnings("url", month="2026-02") == []
    for bad in ({"after": "e30"}, {"limit": 1001}, {"month": "2026-13"}, {"mnoth": "2026-01"}):
        reply = await api.get(f"{ACME}/earnings/urls", **bad)
        assert (reply.status_code, reply.json()["detail"].split(":")[0]) == (422, *bad)


async def test_the_postings_behind_each_line_add_up_to_it(history, api):
    lines = 0
    for name in ("acme", "birch", "cedar", "hive.example"):
        own = f"/v1/providers/{name}"
        for (month,) in table(await api.items(f"{own}/statements", name), "month"):
            statement = (await api.get(f"{own}/statements/{month}", name)).json()
            whole = await api.items(f"{own}/answers", name, month=month, limit=2)
            assert len(whole) == sum(line["postings"] for line in statement["lines"])
            for line in statement["lines"]:
                asked = {key: line[key] or "" for key in ("kind", "earned_in", "currency")}
                items = await api.items(f"{own}/answers", name, month=month, limit=1, **asked)
                assert len(items) == line["postings"]
                for column in ("credits", "amount"):
                    assert sum(Decimal(item[column]) for item in items) == Decimal(line[column])
                lines += 1
    assert lines == 16
    assert table(await api.items(f"{ACME}/statements", limit=1), "month", "closed") == [
        ("2026-02", False),
        ("2026-01", True),
    ]
    assert len((await api.get(f"{ACME}/statements", limit=1)).json()["items"]) == 1


async def test_a_provider_that_claimed_a_domain_sees_its_answers(history, api):
    claims = await api.items(f"{CEDAR}/answers", "cedar", month="2026-02", kind="claim")
    assert table(claims, "answer_id", "earned_in", "credits", "urls") == [
        (ODD_ID, "2026-01", "0.5", ["https://hive.example/dance"])
    ]
    answer = (await api.get(ODD_PATH, "cedar")).json()
    assert table(answer["sources"], "provider", "holder", "share", "amount", "passages") == [
        ("cedar", "cedar", 0.5, "0.002", [None, BEES])
    ]
    assert table(answer["corrections"][0]["entries"], "account", "credits") == [("cedar", "0.5")]


async def test_a_provider_gets_no_users_text_and_nothing_of_a_rival(history, api):
    replies = [
        await api.get(p, "acme") for p in ("/v1/answers/a-1", ODD_PATH, f"{ACME}/statements")
    ]
    for form in ("json", "csv"):
        for by in ("days", "months", "urls"):
            replies.append(await api.get(f"{ACME}/earnings/{by}", "acme", format=form))
    for month in ("2026-01", "2026-02"):
        replies.append(await api.get(f"{ACME}/telemetry", "acme", month=month))
        for form in ("json", "csv"):
            replies.append(await api.get(f"{ACME}/answers", "acme", month=month, format=form))
        for form in ("json", "csv", "html", "summary"):
            replies.append(await api.get(f"{ACME}/statements/{month}", "acme", format=form))
    for reply in replies:
        assert reply.status_code == 200
        for secret in ("animals", "bees dance", "birch", "cedar", "hive.", "copied"):
            assert secret not in reply.text.lower(), reply.url
    answer = replies[0].json()
    assert answer["key_points"] == [{"text": None, "weight": 0.5}] * 2
    assert table(answer["sources"], "holder", "passages") == [(None, [OWLS, None])]
    assert table(answer["corrections"], "kind", "reason") == [("reversal", None), ("pool", None)]
    assert (await api.get("/v1/answers/a-1", "birch")).json()["corrections"] == []

    for real, unreal in [
        ("/v1/answers/rival", "/v1/answers/none"),
        ("/v1/providers/birch/statements", "/v1/providers/none/statements"),
    ]:
        theirs, nobodys = await api.get(real, "acme"), await api.get(unreal, "acme")
        assert (theirs.status_code, theirs.text) == (404, nobodys.text)


async def test_the_api_and_the_commands_agree(history, api, maxshapley):
    async def printed(*arguments):
        return (await asyncio.to_thread(maxshapley, *arguments, text=False)).stdout

    answer = (await api.get("/v1/answers/a-1", "auditor")).json()
    assert [source["holder"] for source in answer["sources"]] == [None, "birch"]
    assert answer == json.loads(await printed("show", "a-1", "--json"))
    statement = await api.get(f"{ACME}/statements/2026-01", format="csv")
    month = ("2026-01", "--provider", "acme")
    assert statement.content == await printed("statement", *month, "--format", "csv")
    usage = await api.get(f"{ACME}/telemetry", month="2026-01")
    assert usage.content == await printed("telemetry", *month)


async def test_a_provider_fetches_what_its_check_needs(history, api, office, monkeypatch):
    monkeypatch.setattr(evidence, "_PAGE_LINES", 2)
    statement = await api.get(f"{ACME}/statements/2026-01", "acme")
    file = await api.get(f"{ACME}/statements/2026-01/evidence", "acme")
    assert check_statement(statement.content, file.content.splitlines(), office.public_key)[1] == 4
    assert file.content == b"".join(await office.evidence("2026-01", "acme"))
    for month in ("2025-12", "2026-02"):
        assert (await api.get(f"{ACME}/statements/{month}/evidence", "acme")).status_code == 404


async def test_content_telemetry_has_a_session_for_each_use(history, api):
    async def sessions(own, month):
        reply = await api.get(f"{own}/telemetry", month=month)
        return [json.loads(line) for line in reply.text.splitlines()]

    january = await sessions(ACME, "2026-01")
    assert table([e for s in january for e in s["events"]], "turn_id", "content_url") == [
        ("a-1", "https://acme.example/owls"),
        (ODD_ID, "https://acme.example/owls"),
        ("free", "https://acme.example/night%20owls%7C100%25"),
    ]
    assert len({session["session_id"] for session in january}) == 3
    assert len(await sessions(ACME, "2026-02")) == 1
    ((grounded,),) = [session["events"] for session in await sessions(CEDAR, "2026-02")]
    assert grounded | {"id": None} == {
        "id": None,
        "type": "content_grounded",
        "timestamp": "2026-01-16T12:00:00+00:00",
        "source_role": "agent",
        "turn_id": ODD_ID,
        "content_url": "https://hive.example/dance",
        "data": {"scope": "turn", "media_type": "text"},
    }


async def test_an_answer_judged_again_shows_its_new_share_and_is_one_use(api, settings, database):
    class Generous:
        id = JudgeId("generous", "1")

        async def judge(self, event):
            return Judgement(["Owls."], [1], [[10_000]] * 2, [[(0, 4)]] * 2)

    await run([event(answer=OWLS)], settings(), database)
    await rejudge("a-1", "birch appealed", Generous(), settings(), database)
    for name, kinds in [("acme", ["retraction", "rejudgement"]), ("birch", ["rejudgement"])]:
        answer = (await api.get("/v1/answers/a-1", name)).json()
        assert table(answer["sources"], "holder", "share") == [(name, 0.5)]
        assert table(answer["corrections"], "kind", "reason") == [(kind, None) for kind in kinds]
        usage = await api.get(f"/v1/providers/{name}/telemetry", name, month="2026-01")
        assert json.loads(usage.text)["events"][0]["content_id"].startswith("sha256-128:")


async def test_csv_holds_every_page_and_no_formula(api, settings, database, monkeypatch):
    monkeypatch.setattr(listing.listed, "__defaults__", (2,))
    events = [*map(numbered, range(4)), event("=1+1"), event("x", sources=[source("a/b", OWLS)])]
    await run(events, settings(max_in_flight=1), database)
    reply = await api.get(f"{ACME}/answers", month="2026-01", format="csv")
    assert table(csv.DictReader(reply.text.splitlines()), "answer_id", "amount") == [
        (name, "0.002") for name in ("n-0", "n-1", "n-2", "n-3", "'=1+1")
    ]
    slashed = await api.items("/v1/providers/a%2Fb/answers", "a/b", month="2026-01")
    assert table(slashed, "answer_id") == [("x",)]


@pytest.mark.parametrize(
    ("prices", "cost"),
    [
        ({}, (None, None)),
        ({"llm_input_price": "0.15", "llm_output_price": "0.6"}, ("0.0000576", "USD")),
    ],
)
async def test_usage_has_a_cost_only_with_prices(serve, prices, cost):
    api = await serve(llm_screen=False, **prices)
    await api.post("/v1/attributions", event())
    columns = ("day", "judgements", "input_tokens", "output_tokens", "cost", "currency")
    assert table(await api.items("/v1/usage"), *columns) == [("2026-01-15", 1, 300, 21, *cost)]


async def test_a_use_is_reported_once_however_often_it_is_judged(office, api):
    await office.answer("1", "acme", "birch")
    await office.rejudge("1", [[0], [1]], version="2")
    await office.rejudge("1", [[1], [1]], version="3")
    assert len((await api.get(f"{ACME}/telemetry", month="2026-01")).text.splitlines()) == 1


async def test_a_provider_and_a_held_domain_of_one_name_stay_apart(office, api, maxshapley):
    await office.register("hive.org,Hive Press,,,")
    await office.answer("named", "hive.org")
    await office.answer("by-url", "hive.org/dance", at="2026-02-15T00:00:00Z")
    own = "/v1/providers/hive.org"
    for held, name, answers in [(False, "Hive Press", []), (True, "hive.org", [("by-url",)])]:
        statement = (await api.get(f"{own}/statements/2026-02", held=held)).json()
        assert (statement["name"], len(statement["lines"])) == (name, len(answers))
        postings = await api.items(f"{own}/answers", month="2026-02", held=held)
        assert table(postings, "answer_id") == answers
    unheld = ("telemetry", "2026-01", "--provider", "hive.org", "--held")
    assert "no entries" in (await asyncio.to_thread(maxshapley, *unheld, exits=1)).stderr
