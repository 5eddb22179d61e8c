import asyncio
import json
import re
import threading
from decimal import Decimal
from functools import partial

import pytest
from aiokafka import AIOKafkaConsumer

from tests.support.books import count, earned
from tests.support.events import BEES, OWLS, as_bytes, event, eventually, numbered, source
from tests.support.llm_stub import error
from tests.support.topics import results
from worker.api import opening
from worker.embedded.kafka import free_ports
from worker.ledger.database import Database

POST, QUEUE, OUTCOME = "/v1/attributions", "/v1/events", "maxshapley-outcome"
HALVES = {"acme": Decimal("0.5"), "birch": Decimal("0.5")}
RAGAS = {"user_input": "Owls?", "response": OWLS, "retrieved_contexts": [OWLS]}


async def test_an_answer_is_posted_once_and_published(topics, api, llm, sql, settings):
    preview = await api.post(f"{POST}?preview=true", event())
    assert (preview.headers[OUTCOME], await count(sql, "answers")) == ("preview", 0)
    asked = len(llm.asked)
    replies = await asyncio.gather(*(api.post(POST, event()) for _ in range(5)))
    assert sorted(r.headers[OUTCOME] for r in replies) == ["duplicate"] * 4 + ["posted"]
    assert [r.json() for r in replies] == [preview.json()] * 5 == await results(settings())
    assert [s["share"] for s in preview.json()["sources"]] == [0.5, 0.5]
    assert len(llm.asked) == 2 * asked

    conflict = await api.post(POST, event(sources=[source("cedar", OWLS)]))
    assert (conflict.status_code, conflict.json()["parked"]) == (409, 1)
    assert await earned(sql) == HALVES


async def test_a_bad_request_names_its_cause_and_stores_nothing(serve, sql):
    api = await serve(max_event_bytes=2000, http_max_batch_events=2)
    for path, body, status, cause in [
        (POST, b"{", 422, "not valid JSON"),
        (POST, b"\xff", 422, "not UTF-8"),
        (POST, event(sources=[{"url": "https://a.example"}]), 422, "sources[0].text: is required"),
        (POST, event(occurred_at="2026-01-15T12:00:00"), 422, "occurred_at"),
        (POST, RAGAS, 422, "Idempotency-Key"),
        (POST, event(query="?" * 2000), 413, "MAXSHAPLEY_MAX_EVENT_BYTES"),
        (f"{POST}?dry_run=true", event(), 422, "dry_run"),
        (f"{QUEUE}?preview=true", [event()], 422, "preview"),
        (QUEUE, [event(), event(id="")], 422, "event [1]: id: is empty"),
        (QUEUE, [event()] * 3, 413, "MAXSHAPLEY_HTTP_MAX_BATCH_EVENTS"),
        (QUEUE, as_bytes([event()])[:-1], 422, "does not end"),
        (QUEUE, [], 422, "no event"),
        (QUEUE, [event()], 503, "MAXSHAPLEY_KAFKA_BOOTSTRAP_SERVERS"),
    ]:
        reply = await api.post(path, body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), reply.text
    assert (await count(sql, "answers"), await count(sql, "parked")) == (0, 0)


async def test_what_would_be_passed_over_is_refused(api):
    timed = await api.post("/v1/events", [event()], headers={"ce-time": "2026-01-15T00:00:00Z"})
    assert (timed.status_code, "its own time" in timed.text) == (422, True)
    packed = await api.post("/v1/attributions", b"\x1f\x8b", headers={"content-encoding": "gzip"})
    assert packed.status_code == 415
    assert (await api.get("/v1/answers/a%00")).status_code == 404


async def test_a_run_of_failed_events_is_parked_and_halts_nothing(serve, llm, sql):
    api = await serve(max_failures_in_a_row=1)
    llm.script = lambda asked: asked.completion("prose") if "number" in asked.data else None
    replies = [await api.post(POST, numbered(number)) for number in range(3)]
    assert [(r.status_code, r.json()["parked"]) for r in replies] == [(422, 1), (422, 2), (422, 3)]
    assert (await api.post(POST, event())).status_code == 200
    llm.script = lambda asked: None
    assert (await api.post("/v1/parked/2/retry", who="operator")).json()["state"] == "posted"
    assert [e["id"] for e in await api.items("/v1/parked", limit=1)] == [1, 3]
    assert await earned(sql) == {"acme": 1, "birch": 1}


async def test_a_batch_is_on_the_topic_and_shares_no_id(topics, api, settings):
    keyed = {"idempotency-key": "k-1"}
    other = RAGAS | {"response": BEES}
    for headers in (keyed, {"ce-id": "1", "ce-source": "shop"}):
        assert (await api.post(QUEUE, [RAGAS, other], headers=headers)).status_code == 422
    assert (await api.post(QUEUE, [event("good"), {}])).status_code == 422
    lines = b"\n".join(as_bytes(event(name)) for name in ("c", "d"))
    bodies = ([event("a"), event("b")], lines, RAGAS)
    replies = [(await api.post(QUEUE, body, headers=keyed)).json()["ids"] for body in bodies]
    assert replies == [["a", "b"], ["c", "d"], ["k-1"]]

    servers, topic = settings().kafka_bootstrap_servers, settings().kafka_topic
    async with AIOKafkaConsumer(
        topic, bootstrap_servers=servers, auto_offset_reset="earliest"
    ) as reader:
        records = [await reader.getone() for _ in range(5)]
        assert sum((await reader.end_offsets(list(reader.assignment()))).values()) == 5
    assert {r.key.decode(): (json.loads(r.value), dict(r.headers)) for r in records} == {
        **{name: (event(name), {}) for name in "abcd"},
        "k-1": (RAGAS, {"idempotency-key": b"k-1"}),
    }


async def test_the_bytes_in_flight_are_bounded_and_given_back(serve, llm):
    api = await serve(max_in_flight_bytes=100)
    let_go = threading.Event()

    async def held(asked):
        await eventually(let_go.is_set)

    llm.script = held
    first = asyncio.create_task(api.post(POST, event()))
    await eventually(lambda: llm.asked)
    assert (await api.post(POST, event("a-2"))).status_code == 503
    let_go.set()
    assert (await first).status_code == (await api.post(POST, event("a-2"))).status_code == 200


async def test_serve_listens_on_loopback_and_finishes_its_requests_on_sigterm(
    api, maxshapley, llm, sql
):
    process = maxshapley.start("serve", "--port", 0)
    await eventually(lambda: '"serving"' in process.output.read_text())
    url = re.search(r"http://127\.0\.0\.1:\d+", process.output.read_text())[0]
    llm.delay_s = 0.3
    reply = asyncio.create_task(api.post(url + POST, event()))
    await eventually(lambda: llm.asked)
    process.terminate()
    assert ((await reply).status_code, await earned(sql)) == (200, HALVES)
    assert await asyncio.to_thread(process.wait) == 0


async def is_taken(api):
    return (await api.post(POST, event())).status_code == 200


@pytest.mark.parametrize(("upstream", "status"), [(500, 504), (401, 503)])
async def test_with_the_llm_down_a_request_ends_and_its_retry_posts_once(
    serve, llm, sql, monkeypatch, upstream, status
):
    monkeypatch.setattr(opening, "REST_S", 0.05)
    api = await serve(http_timeout_s=1 if status == 504 else 60)
    llm.script = lambda asked: error(upstream)
    reply = await api.post(POST, event())
    assert (reply.status_code, reply.headers["retry-after"]) == (status, "5")
    llm.script = lambda asked: None
    await eventually(partial(is_taken, api))
    assert (await earned(sql), await count(sql, "parked")) == (HALVES, 0)


async def test_a_posting_that_outlives_its_request_is_not_doubled(serve, sql):
    api = await serve(http_timeout_s=1)
    await api.headers("ingest")
    async with sql.transaction():
        await sql.execute("LOCK entries")
        assert (await api.post(POST, event())).status_code == 504
    await eventually(partial(is_taken, api))
    assert await earned(sql) == HALVES


async def in_time(api, path):
    """Its JSON. On a busy machine, any request can miss a deadline of a second."""
    for _ in range(30):
        if (reply := await api.get(path)).status_code != 504:
            break
    assert reply.status_code == 200, reply.text
    return reply.json()


async def test_with_kafka_down_intake_ends_and_audit_goes_on(serve):
    api = await serve(http_timeout_s=1, kafka_bootstrap_servers=f"127.0.0.1:{free_ports(1)[0]}")
    await api.headers("ingest")
    replies = await asyncio.gather(api.post(POST, event()), api.post(QUEUE, [event()]))
    assert [reply.status_code for reply in replies] == [504, 504]
    assert await in_time(api, "/healthz") == {"status": "ok", "judge": "opening"}
    assert (await in_time(api, "/v1/usage"))["items"] == []


async def test_with_the_database_down_every_request_ends(serve):
    url = f"postgresql://nobody@127.0.0.1:{free_ports(1)[0]}/none"
    api = await serve(through=Database(lambda: url))
    for reply in (await api.post(POST, event()), await api.client.get("/healthz")):
        assert (reply.status_code, reply.json()["detail"]) == (503, "try again later")
