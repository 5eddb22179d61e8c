"""Worker processes on real Kafka and PostgreSQL."""

import asyncio
import os
import re
import signal
from datetime import UTC, datetime

import httpx
import pytest
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.admin import NewTopic, RecordsToDelete

from tests.support.books import count, earned, has
from tests.support.command import logged, partitions_of
from tests.support.events import as_bytes, event, eventually, numbered, source, write_lines
from tests.support.llm_stub import error
from tests.support.topics import admin_of, committed, has_committed, produce, results
from worker.embedded.kafka import free_ports
from worker.embedded.locks import is_held
from worker.stream.lag import unfinished_records

pytestmark = pytest.mark.usefixtures("topics", "database")


def numbers_asked(llm):
    return {int(re.search(r"number (\d+)", asked.data)[1]) for asked in llm.asked}


def hold_up(llm, marker):
    """Requests that hold `marker` hang until the script is changed."""

    async def script(asked):
        while marker in asked.data and llm.script is script:
            await asyncio.sleep(0.05)

    llm.script = script


async def test_send_run_results_and_a_clean_stop(maxshapley, settings, sql, tmp_path):
    large = event(
        "large", sources=[source("acme", "Owls hunt at night.")], pad=os.urandom(2**21).hex()
    )
    items = [event(), b"{oops", event(), event(query="other"), large]
    sending = maxshapley("send", write_lines(tmp_path / "e.jsonl", items))
    assert sending.stdout.startswith("5 sent")
    assert "e.jsonl, line 2: not valid JSON" in sending.stderr
    await produce(settings(), [None])

    worker = maxshapley.start("run", llm_api_key="sk-secret", log_level="debug")
    await eventually(lambda: has_committed(settings(), 6))
    worker.terminate()
    assert worker.wait() == 0

    first, again = [result for result in await results(settings()) if result["id"] == "a-1"]
    assert first == again
    assert [s["share"] for s in first["sources"]] == [0.5, 0.5]
    assert await earned(sql) == {"acme": 1, "birch": 0.5, "operator": 0.5}
    parked = await sql.fetch("SELECT origin, kind FROM parked")
    assert sorted(row["kind"] for row in parked) == ["conflict", "invalid", "invalid"]
    assert all(re.search(r"partition \d, offset \d", row["origin"]) for row in parked)
    assert not re.search("Owls|animals|oops|sk-secret", worker.output.read_text())


async def test_one_of_two_workers_is_killed(maxshapley, settings, sql, llm):
    total = 400
    llm.delay_s = 0.1
    victim, survivor = (maxshapley.start("run", max_in_flight=12, llm_api_key=k) for k in "vs")
    await eventually(lambda: len(partitions_of(victim)) == len(partitions_of(survivor)) == 2)
    # One slow answer holds each partition's watermark, so all that follows it is replayed.
    hold_up(llm, "slow")
    for partition in range(4):
        slow = numbered(partition) | {"query": "slow"}
        await produce(settings(), [slow], partition=partition)
    await produce(settings(), [numbered(n) for n in range(4, total)])
    await eventually(lambda: has(sql, "answers", 100))

    victim.kill()
    victim.wait()
    posted = {int(row["id"][2:]) for row in await sql.fetch("SELECT id FROM answers")}
    assert len(posted) < total - 4
    assert await committed(settings()) == 0
    assert {asked.headers["authorization"] for asked in llm.asked} == {"Bearer v", "Bearer s"}
    llm.asked.clear()
    llm.script = lambda asked: None

    await eventually(lambda: has_committed(settings(), total))
    survivor.terminate()
    assert survivor.wait() == 0
    assert logged(survivor, "stopped")[0]["duplicate"] > 20
    assert not numbers_asked(llm) & posted
    assert await count(sql, "postings") == total
    assert await earned(sql) == {"acme": total / 2, "birch": total / 2}
    assert {result["id"] for result in await results(settings())} == {
        f"n-{n}" for n in range(total)
    }
    maxshapley("verify")


async def test_a_worker_that_joins_takes_a_share_and_nothing_is_judged_twice(
    maxshapley, variables, settings, sql, llm
):
    # A worker that a busy machine holds up for longer is dropped, and its work is done again.
    variables["kafka_session_timeout_s"] = 60
    llm.delay_s = 0.1
    await produce(settings(), [numbered(n) for n in range(200)])
    first = maxshapley.start("run", max_in_flight=3)
    await eventually(lambda: has(sql, "answers", 1))
    second = maxshapley.start("run", max_in_flight=3)
    await eventually(lambda: len(partitions_of(second)) == 2)
    llm.delay_s = 0
    await eventually(lambda: has_committed(settings(), 200))
    assert len(partitions_of(first)) == 2
    assert (await count(sql, "answers"), len(llm.asked)) == (200, 600)


async def test_sigterm_finishes_what_it_can_and_commits_no_more(maxshapley, settings, sql, llm):
    hold_up(llm, "number")  # all of them, so that none can finish before the signal
    llm.delay_s = 0.2
    await produce(settings(), [numbered(n) for n in range(9)], partition=0)
    worker = maxshapley.start("run", max_in_flight=4, drain_s=6)
    await eventually(lambda: llm.in_flight == 4)
    worker.terminate()
    hold_up(llm, "number 2 ")
    assert worker.wait() == 0
    assert await sql.fetchval("SELECT array_agg(id ORDER BY id) FROM answers") == [
        "n-0",
        "n-1",
        "n-3",
    ]
    assert await committed(settings()) == 2


async def test_a_call_longer_than_the_poll_interval_keeps_the_worker_in_its_group(
    maxshapley, settings, llm
):
    hold_up(llm, "number 0 ")
    await produce(settings(), [numbered(0), numbered(1)], partition=0)
    worker = maxshapley.start("run", max_in_flight=1, kafka_max_poll_interval_s=2)
    await eventually(lambda: llm.in_flight)
    await asyncio.sleep(5)
    assert numbers_asked(llm) == {0}
    llm.script = lambda asked: None
    await eventually(lambda: has_committed(settings(), 2))
    assert (len(logged(worker, "assigned")), len(llm.asked)) == (1, 6)


async def test_a_wrong_key_stops_intake_and_says_why(maxshapley, settings, sql, llm):
    llm.script = lambda _: error(401, "no such key")
    await produce(settings(), [numbered(n) for n in range(20)])
    assert "check MAXSHAPLEY_LLM_API_KEY" in maxshapley("run", exits=3).stderr
    assert (await committed(settings()), await count(sql, "parked")) == (0, 0)


async def test_an_undated_event_takes_the_records_time(maxshapley, settings, sql):
    then = datetime(2025, 3, 4, tzinfo=UTC)
    stamp = {"timestamp_ms": int(then.timestamp() * 1000)}
    await produce(settings(), [event(occurred_at=None)], **stamp)
    maxshapley.start("run")
    await eventually(lambda: has(sql, "answers", 1))
    assert await sql.fetchval("SELECT occurred_at FROM answers") == then


async def test_an_aborted_transaction_earns_nothing(maxshapley, settings, sql):
    await produce(settings(), [])
    options = {"bootstrap_servers": settings().kafka_bootstrap_servers, "transactional_id": "t"}
    async with AIOKafkaProducer(**options) as producer:
        for number, end in enumerate([producer.abort_transaction, producer.commit_transaction]):
            await producer.begin_transaction()
            await producer.send_and_wait(settings().kafka_topic, as_bytes(numbered(number)), b"k")
            await end()
    maxshapley.start("run")
    await eventually(lambda: has_committed(settings(), 4))
    assert await sql.fetchval("SELECT array_agg(id) FROM answers") == ["n-1"]


async def test_a_partition_that_holds_only_an_aborted_transaction_is_finished(maxshapley, settings):
    await produce(settings(), [])
    options = {"bootstrap_servers": settings().kafka_bootstrap_servers, "transactional_id": "u"}
    async with AIOKafkaProducer(**options) as producer:
        await producer.begin_transaction()
        await producer.send_and_wait(settings().kafka_topic, as_bytes(event()))
        await producer.abort_transaction()
    maxshapley.start("run")
    await eventually(lambda: has_committed(settings(), 2), timeout_s=40)
    assert await unfinished_records(settings()) == 0


async def test_records_lost_to_retention_leave_a_parked_notice(maxshapley, settings, sql):
    await produce(settings(), [numbered(0)], partition=0)
    worker = maxshapley.start("run")
    await eventually(lambda: has_committed(settings(), 1))
    worker.terminate()
    worker.wait()
    await produce(settings(), [numbered(n) for n in range(1, 11)], partition=0)
    async with admin_of(settings()) as admin:
        await admin.delete_records({TopicPartition(settings().kafka_topic, 0): RecordsToDelete(9)})
    maxshapley.start("run")
    await eventually(lambda: has_committed(settings(), 11))
    assert await count(sql, "answers") == 3
    [notice] = maxshapley.json("parked", "list")
    assert notice["origin"].endswith("partition 0, offset 1 to 8")


async def test_topics_with_a_small_record_limit_block_nothing(maxshapley, settings, tmp_path):
    small = {"max.message.bytes": "2000"}
    async with admin_of(settings()) as admin:
        names = (settings().kafka_topic, settings().kafka_results_topic)
        await admin.create_topics([NewTopic(name, 4, 1, topic_configs=small) for name in names])
    noise = " ".join(f"{os.urandom(99).hex()}." for _ in range(20))
    wordy = event(answer=f"Owls hunt at night. {noise}")
    file = write_lines(tmp_path / "e.jsonl", [wordy])
    assert "line 1: is over the topic's" in maxshapley("send", file, exits=1).stderr
    maxshapley("run", "--file", file)
    [result] = await results(settings())
    assert (result["key_points"], result["sources"][0]["share"] > 0) == ([], True)


async def test_health_fails_while_the_broker_is_silent_and_work_goes_on_after(
    maxshapley, settings, sql, kafka
):
    [port] = free_ports(1)
    await produce(settings(), [numbered(0)])
    maxshapley.start("run", metrics_port=port, stuck_after_s=4)
    await eventually(lambda: has_committed(settings(), 1))
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:

        async def health_is(status):
            return (await client.get("/healthz")).status_code == status

        await asyncio.sleep(5)
        assert await health_is(200), "a quiet topic is healthy"
        metrics = (await client.get("/metrics")).text
        assert 'maxshapley_events_total{outcome="posted"} 1.0' in metrics
        assert 'maxshapley_llm_tokens_total{direction="input"} 300.0' in metrics

        os.kill(kafka.pid, signal.SIGSTOP)
        try:
            await eventually(lambda: health_is(503))
        finally:
            os.kill(kafka.pid, signal.SIGCONT)
        await produce(settings(), [numbered(1)])
        await eventually(lambda: has(sql, "answers", 2))
        await eventually(lambda: health_is(200))


async def test_a_worker_outlives_a_restart_of_the_broker(maxshapley, settings, sql, llm, kafka):
    llm.delay_s = 0.1
    await produce(settings(), [numbered(n) for n in range(60)])
    worker = maxshapley.start("run", max_in_flight=4)
    await eventually(lambda: has(sql, "answers", 8))
    os.kill(kafka.pid, signal.SIGKILL)
    await asyncio.sleep(1)
    # Until the old process is gone, asking for the address would start no other.
    await eventually(lambda: not is_held(kafka.folder / "alive"))
    await asyncio.to_thread(kafka.address)
    await eventually(lambda: has(sql, "answers", 60) if worker.poll() is None else True)
    assert worker.poll() is None, worker.output.read_text()
    await eventually(lambda: has_committed(settings(), 60))
    assert len({result["id"] for result in await results(settings())}) == 60
    assert await earned(sql) == {"acme": 30, "birch": 30}


async def test_tls_and_sasl(maxshapley, variables, sql, kafka, tmp_path):
    variables.update(kafka.login())
    maxshapley("send", write_lines(tmp_path / "e.jsonl", [event()]))
    maxshapley.start("run")
    await eventually(lambda: has(sql, "answers", 1))

    refused = maxshapley("run", kafka_sasl_password="not-this", exits=3).stderr
    assert "login to Kafka" in refused
    assert "not-this" not in refused
    assert "certificate verify failed" in maxshapley("run", kafka_ssl_ca_file=None, exits=3).stderr
