"""Backup and restore as the manual gives them, with the real pg_dump and pg_restore."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import asyncpg
import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import RecordsToDelete

from tests.deploy.commands import run_all
from tests.support.books import connected
from tests.support.events import eventually, numbered
from tests.support.office import Office
from tests.support.topics import admin_of, committed, has_committed, produce
from worker.app import run_from_kafka
from worker.audit import verify
from worker.errors import Refused
from worker.storage import open_database
from worker.stream.cluster.offsets import Offsets, read_offsets, rewind


@asynccontextmanager
async def office_of(settings):
    async with open_database(settings) as database:
        yield Office(settings, database, Path.cwd())


async def work_until(settings, offsets):
    async with open_database(settings) as database:
        worker = asyncio.create_task(run_from_kafka(settings, database))
        await eventually(lambda: worker.done() or has_committed(settings, offsets))
        worker.cancel()
        with suppress(asyncio.CancelledError):
            await worker


async def test_a_restored_ledger_verifies_and_gets_back_what_was_posted_since(
    ledger, topics, variables, settings
):
    worker, operator = (settings(database_url=ledger.url(duty)) for duty in ("worker", "operator"))
    await produce(worker, map(numbered, range(4)))
    await work_until(worker, 4)
    async with office_of(operator) as office:
        await office.close("2026-01", "100 USD")
        payouts = await office.payouts("2026-01")
        assert await office.paid_out("2026-01") == ["acme 50.00 USD", "birch 50.00 USD"]
        statement = await office.checked("2026-01", "acme")
        head = bytes.fromhex((await verify(office.database)).head)
    # Sent before the backup and posted after it, so a rewind to the backup's time would miss it.
    await produce(worker, [numbered(4)])

    Path("offsets.json").write_text(*run_all(variables, ["topics offsets"]))
    ledger.tool("pg_dump", ledger.url(), "--format=custom", "--file=ledger.dump")

    await produce(worker, map(numbered, range(5, 8)))
    await work_until(worker, 8)
    async with office_of(operator) as office:
        balances = await office.balances()
    async with connected(ledger.admin_url) as admin:
        await admin.execute(f"DROP DATABASE {ledger.name} WITH (FORCE)")

    ledger.create()
    ledger.tool(
        "pg_restore", ledger.url(), "--single-transaction", "--no-owner", "--no-acl", "ledger.dump"
    )
    _, audit, rewound = run_all(
        variables,
        [
            ("migrate", {"database_url": ledger.url()}),
            (f"verify --json --head {head.hex()}", {"database_url": ledger.url("auditor")}),
            "topics rewind offsets.json",
        ],
    )
    assert (json.loads(audit)["answers"], rewound) == (
        4,
        "The workers will read 4 records again.\n",
    )

    await work_until(worker, 8)
    async with office_of(operator) as office:
        assert await office.balances() == balances
        assert await office.payouts("2026-01") == payouts
        assert await office.checked("2026-01", "acme") == statement
        await office.close("2026-02")
        audit = await verify(office.database, head)
    assert (audit.answers, audit.faults) == (8, [])
    async with connected(ledger.url()) as sql:
        with pytest.raises(asyncpg.RestrictViolationError, match="append only"):
            await sql.execute("DELETE FROM entries")


async def test_a_rewind_never_skips_and_tells_of_what_kafka_has_deleted(topics, settings):
    own = settings(kafka_partitions=1)
    partition = TopicPartition(own.kafka_topic, 0)

    def saved(offset, group=own.kafka_group):
        return Offsets(topic=own.kafka_topic, group=group, partitions={0: offset})

    with pytest.raises(Refused, match="there is no topic"):
        await read_offsets(own)
    await produce(own, map(numbered, range(10)))
    assert await read_offsets(own) == saved(0)
    async with AIOKafkaConsumer(
        own.kafka_topic,
        bootstrap_servers=own.kafka_bootstrap_servers,
        group_id=own.kafka_group,
        enable_auto_commit=False,
        fetch_max_wait_ms=10,
    ) as member:
        await member.commit({partition: 8})
        with pytest.raises(Refused, match="stop the workers"):
            await rewind(own, saved(5))
    with pytest.raises(Refused, match="of the group another"):
        await rewind(own, saved(5, "another"))

    assert (await rewind(own, saved(10)), await committed(own)) == ((0, 0), 8)
    async with admin_of(own) as admin:
        await admin.delete_records({partition: RecordsToDelete(3)})
    assert (await rewind(own, None), await committed(own)) == ((5, 0), 3)
    # Left before the first record, the offset makes a worker park a notice of the gap.
    assert (await rewind(own, saved(1)), await committed(own)) == ((0, 2), 1)
