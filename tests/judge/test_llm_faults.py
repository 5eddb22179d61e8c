import asyncio
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx
import pytest
from aiohttp import web

from tests.support.events import OWLS, model, source
from tests.support.llm_stub import LlmStub, error
from worker.errors import Failed, Halt
from worker.judge import open_judge
from worker.judge.llm.backend import Backend
from worker.judge.llm.faults import retry_after_s
from worker.judge.llm.prompts import PROBE
from worker.records import Usage

FOUR_POINTS = " ".join(f"Owls hunt {when}." for when in ("early", "late", "alone", "mice"))
EVENT = model(answer=FOUR_POINTS, sources=[source("a", FOUR_POINTS)])
RIGHT = [[10_000] * 4]


async def scores(settings):
    async with open_judge(settings) as judge:
        return (await judge.judge(EVENT)).scores


def scoring_gets(llm, respond, times=1_000):
    def script(asked):
        ours = [a for a in llm.asked if a.scoring and "Owls" in a.data]
        return respond(asked) if asked in ours[:times] else None

    llm.script = script


def says(reply, finish=None):
    return lambda asked: asked.completion(reply, finish)


UNUSABLE = {
    "prose": says("The source supports every claim."),
    "NaN": says('{"1": NaN, "2": 4, "3": 4, "4": 4}'),
    "negative": says({"1": -1.5, "2": 4, "3": 4, "4": 4}),
    "too high": says({"1": 5, "2": 4, "3": 4, "4": 4}),
    "boolean": says({"1": True, "2": 4, "3": 4, "4": 4}),
    "three for four": says({"1": 4, "2": 4, "3": 4}),
    "five for four": says(dict.fromkeys("12345", 4)),
    "empty": says(""),
    "cut short": says(dict.fromkeys("1234", 0), finish="length"),
    "no message": lambda _: error(200, {"choices": [{"finish_reason": "stop"}]}),
    "a web page": lambda _: error(200, "<html>Sign in</html>"),
    "endless": says(" " * 2**21),
    "turned down": lambda _: error(400, "this request in particular"),
}


@pytest.mark.parametrize("respond", UNUSABLE.values(), ids=UNUSABLE)
async def test_an_unusable_reply_is_asked_again_and_then_fails(llm, settings, respond):
    scoring_gets(llm, respond, times=2)
    assert await scores(settings()) == RIGHT
    scoring_gets(llm, respond)
    with pytest.raises(Failed, match="no usable reply in 3 attempts"):
        await scores(settings())


@pytest.mark.parametrize(
    "reply",
    [
        {"key_points": [{"text": OWLS, "weight": 0}]},
        {"key_points": [{"text": " ", "weight": 1}]},
        {"key_points": [{"text": "\ud83d", "weight": 1}]},
        {"key_points": [{"text": "7" * 5000, "weight": 1}]},
        {"key_points": [OWLS]},
        {"key_points": None},
        {},
    ],
)
async def test_bad_key_points_are_never_taken_for_an_empty_answer(llm, settings, reply):
    llm.script = says(reply)
    with pytest.raises(Failed):
        await scores(settings())


async def test_a_fenced_reply_is_read(llm, settings):
    scoring_gets(llm, says('```json\n{"1": 0, "2": 1, "3": 2, "4": 4}\n```'))
    assert await scores(settings()) == [[0, 2500, 5000, 10_000]]


@pytest.mark.parametrize(
    ("api", "respond"),
    [
        ("openai", says("", finish="content_filter")),
        ("openai", lambda _: error(200, {"choices": [{"message": {"refusal": "No."}}]})),
        ("openai", lambda _: error(400, {"error": {"code": "context_length_exceeded"}})),
        ("anthropic", says("", finish="refusal")),
    ],
)
async def test_a_refusal_fails_at_once(llm, settings, api, respond):
    scoring_gets(llm, respond)
    with pytest.raises(Failed):
        await scores(settings(llm_api=api))
    assert len(llm.asked) == 2


async def hang_up(asked):
    asked.request.transport.close()


async def trickle(asked):
    response = web.StreamResponse()
    await response.prepare(asked.request)
    for _ in range(6000):
        await response.write(b" ")
        await asyncio.sleep(0.1)


PASSING = {
    **{str(status): lambda _, s=status: error(s, "busy") for status in (408, 409, 500, 503, 529)},
    "rate limit": lambda _: error(429, {"error": {"code": "rate_limit_exceeded"}}),
    "quota per minute": lambda _: error(429, [{"error": {"quotaId": "RequestsPerMinute"}}]),
    "wrapped": lambda _: error(200, {"error": {"message": "upstream", "code": 502}}),
    "long error page": lambda _: error(503, " " * 2**21),
    "hang up": hang_up,
    "trickle": trickle,
}


@pytest.mark.parametrize("respond", PASSING.values(), ids=PASSING)
async def test_a_passing_fault_is_retried_past_the_limit_on_attempts(
    llm, settings, respond, monkeypatch
):
    monkeypatch.setattr("worker.retry._FIRST_WAIT_S", 0.001)
    scoring_gets(llm, respond, times=4)
    assert await scores(settings(llm_timeout_s=0.5)) == RIGHT


@pytest.mark.parametrize("status", [429, 200])
async def test_retry_after_is_waited_out(llm, settings, status):
    limited = error(status, {"error": {"code": 429}}, retry_after_ms="700", retry_after="500")
    scoring_gets(llm, lambda _: limited, times=1)
    assert await scores(settings()) == RIGHT
    assert llm.asked[2].at - llm.asked[1].at >= 0.69


def test_retry_after_in_each_spelling():
    def wait_s(value):
        return retry_after_s(httpx.Headers({"retry-after": value}))

    assert wait_s(format_datetime(datetime.now(UTC) + timedelta(seconds=100))) == pytest.approx(
        100, abs=10
    )
    assert [wait_s(value) for value in ("3", "-1", "nan", "soon", "inf")] == [3, 0, 0, 0, 600]


OWN_LIMIT = "You have reached your specified workspace API usage limits."


@pytest.mark.parametrize(
    ("status", "body", "why"),
    [
        (401, {"error": {"message": "Incorrect key: sk-secret"}}, "LLM_API_KEY"),
        (404, "no such model", "LLM_MODEL"),
        (400, {"error": {"message": "temperature is not supported"}}, "temperature"),
        (400, {"error": {"message": OWN_LIMIT}}, "spending limit"),
        (402, "", "out of quota"),
        (429, {"error": {"code": "insufficient_quota"}}, "out of quota"),
        (429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}, "quota"),
        (429, [{"error": {"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}}], "quota"),
    ],
)
async def test_the_operators_fault_halts_and_sends_no_more(llm, settings, status, body, why):
    llm.script = lambda _: error(status, body)
    async with open_judge(settings(llm_api_key="sk-secret")) as judge:
        with pytest.raises(Halt, match=why) as raised:
            await judge.judge(EVENT)
        llm.asked.clear()
        with pytest.raises(Halt, match=why):
            await judge.judge(EVENT)
    assert llm.asked == []
    assert "sk-secret" not in str(raised.value)


async def test_a_server_that_echoes_the_request_puts_no_text_in_the_message(llm, settings):
    llm.script = lambda asked: error(422, asked.data)
    with pytest.raises(Halt) as raised:
        await scores(settings())
    assert "Owls" not in str(raised.value)


async def test_the_base_url_keeps_its_escapes_and_its_query(settings):
    def refuse(request):
        paths.append(request.url.raw_path)
        return httpx.Response(402)

    paths, chosen = [], settings(llm_base_url="http://127.0.0.1/a%2Fb%3F/v1/?version=1")
    with pytest.raises(Halt):
        await Backend(httpx.MockTransport(refuse), chosen).ask(PROBE, str, Usage())
    assert paths == [b"/a%2Fb%3F/v1/chat/completions?version=1"]


async def test_a_server_that_does_not_speak_tls_halts(llm, settings):
    with pytest.raises(Halt, match="no TLS"):
        await scores(settings(llm_base_url=llm.url.replace("http:", "https:")))


async def test_the_environments_proxy_is_used_unless_the_host_is_exempt(llm, settings, monkeypatch):
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with LlmStub() as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1").replace("//", "//me:pw@"))
        assert await scores(settings()) == RIGHT
        assert (len(proxy.asked), len(llm.asked)) == (2, 0)
        assert proxy.asked[0].headers["proxy-authorization"] == "Basic bWU6cHc="
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert await scores(settings()) == RIGHT
        assert (len(proxy.asked), len(llm.asked)) == (2, 2)
