"""An event is the same answer by every route."""

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer

from tests.events.samples import SHAPES, changed, decoded
from tests.support.events import as_bytes, write_lines
from worker.events.decode import Limits, decode
from worker.stream.cluster import ensure_topics
from worker.stream.consumer import _delivery
from worker.stream.files import read_events
from worker.stream.producer import open_producer


async def test_a_file_gives_the_same_events_through_kafka(topics, settings, tmp_path):
    # The sender's limit refuses the last, so it goes without a key; the worker's takes it.
    sender = settings(kafka_partitions=1, max_answer_chars=60)
    cloud = {"specversion": "1.0", "source": "/eu", "id": "7", "data": SHAPES["ragas"]}
    framed = b"\0\0\0\0\n" + as_bytes(SHAPES["langchain"])
    items = [SHAPES["openai"], cloud, framed, changed("ragas", "response", "x" * 61)]
    path = write_lines(tmp_path / "e.jsonl", items)
    servers, topic = sender.kafka_bootstrap_servers, sender.kafka_topic
    await ensure_topics(sender)
    async with open_producer(sender) as producer:
        assert await producer.send(read_events(path), lambda *_: None) == (4, 0)
    async with AIOKafkaProducer(bootstrap_servers=servers) as other:
        headers = [("ce_id", b"8"), ("ce_source", b"/us"), ("traceparent", b"00-1")]
        await other.send_and_wait(topic, as_bytes(SHAPES["ragas"]), b"user-9", headers=headers)
    async with AIOKafkaConsumer(
        topic, bootstrap_servers=servers, auto_offset_reset="earliest"
    ) as reader:
        *sent, binary = [_delivery(await reader.getone()) for _ in range(5)]
    direct = [decode(delivery, Limits()) async for delivery in read_events(path)]
    assert [decode(each, Limits()).content for each in sent] == [each.content for each in direct]
    assert [each.id for each in direct[:3]] == ["resp_1", "/eu#7", decoded(SHAPES["ragas"]).id]
    assert binary.headers == (("ce_id", "8"), ("ce_source", "/us"), ("key", "user-9"))
