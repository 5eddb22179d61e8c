"""`maxshapley live` and the alerts topic on real Kafka."""

import json
import subprocess
import sys
import zlib
from datetime import UTC, datetime

import jsonschema
import psutil
import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import NewTopic

from schemas.generate import FOLDER
from tests.live.running import Live, put
from tests.live.traffic import result
from tests.support.events import OWLS, event, eventually
from tests.support.secured_kafka import PASSWORD
from tests.support.topics import admin_of, committed, produce
from worker.events.alert import Alert
from worker.stream.alerts import recent_alerts
from worker.stream.cluster.topics import changelog_name


@pytest.fixture
def configured(topics, variables, settings):
    variables.update(kafka_alerts_topic=f"{variables['kafka_group']}.alerts")
    # A process that is held up for longer is dropped, and its records are counted again.
    variables.update(kafka_session_timeout_s=60)
    return settings()


async def records_of(settings, topic):
    partition = TopicPartition(topic, 0)
    async with AIOKafkaConsumer(
        bootstrap_servers=settings.kafka_bootstrap_servers,
        auto_offset_reset="earliest",
        fetch_max_wait_ms=10,
    ) as reader:
        end = (await reader.end_offsets([partition]))[partition]
        reader.assign([partition])
        return [await reader.getone() for _ in range(end)]


async def stored_batches(settings):
    rows = {r.key: r.value for r in await records_of(settings, changelog_name(settings))}
    return [zlib.decompress(value).decode() for value in rows.values() if value]


async def has_stored(settings, answers):
    return sum(len(json.loads(batch)) for batch in await stored_batches(settings)) == answers


def window(number, answers=100, **split):
    return [result(f"jane-{number}-{n}", number, **split) for n in range(answers)]


async def test_alerts_and_counts_outlast_a_kill_and_a_handover(
    maxshapley, configured, kafka, tmp_path, monkeypatch
):
    results, group = configured.kafka_results_topic, f"{configured.kafka_group}-live"
    monkeypatch.setenv("BROKER_URL", "kafka://127.0.0.1:not-ours")
    expired, steady = window(-99, acme=1), window(0, acme=0.25, birch=0.75)
    jump = window(1, acme=0.75, birch=0.25)
    first = Live(
        maxshapley,
        **kafka.login(),
        kafka_session_timeout_s=10,  # the group waits this long after the kill
        log_level="debug",
    )
    # Faust may read twice what waits for it at a start, which would blur the count of duplicates.
    await first.shows({"active": 1})
    await put(configured, results, expired)
    await first.shows({"results_total counted": 100})
    # The baseline comes first, for a window is not checked again when only its baseline grows.
    await put(configured, results, steady)
    await first.shows({"results_total counted": 200})
    await put(configured, results, [b"Owls {", None, *jump, *jump[:7]])
    await first.shows(
        {
            "results_total junk": 2,
            "results_total duplicate": 7,
            "alerts_total share_jump": 1,
            "share acme": 0.75,
            "move share_jump acme": 0.5,
            "kept_answers": 200,
        }
    )
    sockets = psutil.Process(first.process.pid).net_connections()
    assert [s.laddr.port for s in sockets if s.status == "LISTEN"] == [first.port]

    async def has_committed():
        return await committed(configured.model_copy(update={"kafka_group": group})) == 309

    await eventually(has_committed)
    await eventually(lambda: has_stored(configured, 200))
    first.process.kill()
    second = Live(maxshapley)
    # The results are not read again, so these can only come from the table.
    await second.shows({"kept_answers": 200, "share acme": 0.75})
    await put(configured, results, [*jump[:30], *expired[:5]])
    await second.shows({"results_total duplicate": 30, "results_total late": 5})
    assert "results_total counted" not in second.metrics()

    spare = Live(maxshapley)
    await eventually(lambda: '"started"' in spare.process.output.read_text())
    drift = window(2, acme=0.25, birch=0.25, unsupported=0.5)
    await put(configured, results, drift[:60])
    await second.shows({"results_total counted": 60, "active": 1})
    assert (spare.metrics()["active"], spare.get("/healthz").status_code) == (0, 200)
    await eventually(lambda: has_stored(configured, 260))
    second.process.terminate()
    assert second.process.wait() == 0
    await put(configured, results, drift)
    await spare.shows({"alerts_total unsupported_drift": 1, "kept_answers": 300})
    assert spare.metrics()["results_total counted"] == 40

    alerts = await recent_alerts(configured, 10)
    assert [(a.provider, a.value, a.baseline, a.answers, a.baseline_answers) for a in alerts] == [
        (None, 0.5, 0, 100, 200),
        ("acme", 0.75, 0.25, 100, 100),
    ]
    published = await records_of(configured, configured.kafka_alerts_topic)
    assert [record.key.decode() for record in published] == [alerts[1].id, alerts[0].id]
    schema = json.loads((FOLDER / "alert.schema.json").read_text())
    jsonschema.validate(json.loads(published[0].value), schema)

    await eventually(lambda: has_stored(configured, 300))
    stored = await stored_batches(configured)
    logs = [live.process.output for live in (first, second, spare)]
    assert sorted(tmp_path.iterdir()) == logs
    kept = "".join([*stored, *(log.read_text() for log in logs)])
    assert [text for text in ("Owls", "jane", PASSWORD, "Traceback") if text in kept] == []


async def test_the_view_counts_what_a_worker_posts(maxshapley, configured, database):
    live = Live(maxshapley)
    maxshapley.start("run")
    await live.shows({"active": 1})
    await produce(configured, [event("1"), event("2", answer=OWLS)])
    await live.shows({"window_answers": 2, "share acme": 0.75, "share birch": 0.25})
    await produce(configured, [event("1")])
    await live.shows({"kept_answers": 2, "results_total duplicate": 1})


async def test_recent_alerts(configured, settings):
    topic = configured.kafka_alerts_topic
    assert await recent_alerts(settings(kafka_bootstrap_servers=None), 5) == []
    assert await recent_alerts(configured, 5) == []
    async with admin_of(configured) as admin:
        await admin.create_topics([NewTopic(topic, 2, 1)])
    await put(configured, topic, [b"junk", None])
    assert await recent_alerts(configured, 5) == []

    def alert(number):
        time = datetime.fromtimestamp(number, UTC)
        times = dict.fromkeys(["window_start", "window_end", "raised_at"], time)
        sizes = {"value": 0.5, "baseline": 0.25, "answers": 100, "baseline_answers": 100}
        return Alert(id=str(number), kind="share_jump", provider="acme", **times, **sizes)

    items = [alert(number).model_dump(mode="json") for number in [*range(400), 399]]
    await put(configured, topic, [*items, b"junk"])
    assert await recent_alerts(configured, 3) == [alert(399), alert(398), alert(397)]


def test_the_worker_and_the_reader_of_alerts_do_not_load_faust():
    code = "import sys, worker.app, worker.cli, worker.stream.alerts; print('faust' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_alerts_may_not_go_to_the_answers_topic(maxshapley):
    refused = maxshapley("live", kafka_alerts_topic="maxshapley.answers", exits=3)
    assert "MAXSHAPLEY_KAFKA_ALERTS_TOPIC must differ" in refused.stderr
