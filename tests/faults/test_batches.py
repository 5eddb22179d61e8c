"""Batches that the broker takes and that a plain consumer would not survive."""

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.record.util import calc_crc32c

from tests.fuzz.memory import MIB, on_linux, within_mib
from tests.support.books import count
from tests.support.events import as_bytes, eventually, numbered
from tests.support.topics import has_committed, produce

pytestmark = pytest.mark.usefixtures("topics", "database")

CODECS = ["gzip", "snappy", "lz4", "zstd"]


def producer_of(settings, codec=None, **options):
    options |= {"compression_type": codec, "max_batch_size": 2**30, "max_request_size": 2**30}
    return AIOKafkaProducer(bootstrap_servers=settings.kafka_bootstrap_servers, **options)


def batch_of(producer, values, header="plain"):
    """The second record has the header."""
    batch = producer.create_batch()
    for position, value in enumerate(values, 1):
        headers = [(header, b"")] * (position == 2)
        batch.append(key=None, value=as_bytes(value), timestamp=None, headers=headers)
    return batch


async def send(producer, batch, settings):
    await (await producer.send_batch(batch, settings.kafka_topic, partition=0))


async def settled_worker(maxshapley, settings):
    await produce(settings, [numbered(0)], partition=0)
    worker = maxshapley.start("run")
    await eventually(lambda: has_committed(settings, 1))
    return worker


async def notices(sql):
    rows = await sql.fetch("SELECT origin, cause FROM parked")
    return {row["origin"].partition("offset ")[2]: row["cause"] for row in rows}


@on_linux
async def test_a_batch_that_inflates_too_far_leaves_a_notice(maxshapley, settings, sql):
    worker = await settled_worker(maxshapley, settings())
    with within_mib(100, worker.pid):
        for number, codec in enumerate(CODECS, 1):
            async with producer_of(settings(), codec) as producer:
                await send(producer, batch_of(producer, [bytes(64 * MIB)] * 2), settings())
                await send(producer, batch_of(producer, [numbered(number)]), settings())
        await eventually(lambda: has_committed(settings(), 13))
    assert await count(sql, "answers") == 5
    found = await notices(sql)
    assert found.keys() == {"1 to 2", "4 to 5", "7 to 8", "10 to 11"}
    assert all("does not inflate within 33,554,432 bytes" in cause for cause in found.values())


@on_linux
async def test_many_large_events_in_one_small_fetch_come_a_few_at_a_time(maxshapley, settings, sql):
    worker = await settled_worker(maxshapley, settings())
    with within_mib(220, worker.pid):
        # A transaction, so that they all appear at once.
        async with producer_of(settings(), "zstd", transactional_id="many") as producer:
            await producer.begin_transaction()
            for number in range(1, 51):
                padded = as_bytes(numbered(number)) + b" " * 7 * MIB
                await producer.send_and_wait(settings().kafka_topic, padded, partition=0)
            await producer.commit_transaction()
        await eventually(lambda: has_committed(settings(), 52))
    assert await count(sql, "answers") == 51


async def test_a_header_whose_name_is_not_utf_8_is_passed_over(maxshapley, settings, sql):
    await settled_worker(maxshapley, settings())
    async with producer_of(settings()) as producer:
        batch = batch_of(producer, [numbered(1), numbered(2), numbered(4)], header="spoilt")
        # aiokafka cannot write such a name, but librdkafka takes any bytes.
        built = batch._build()
        built[:] = built.replace(b"spoilt", b"spoil\xff")
        built[17:21] = calc_crc32c(bytes(built[21:])).to_bytes(4)
        await send(producer, batch, settings())
    await produce(settings(), [numbered(3)], partition=0)
    await eventually(lambda: has_committed(settings(), 5))
    assert await count(sql, "answers") == 5
    assert await notices(sql) == {}
