"""What a run left behind, read with plain SQL and a plain consumer."""

import json
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, TopicPartition

from tests.faults.group import PARTITIONS


class Entry(NamedTuple):
    answer: str | None
    account_kind: str
    account: str
    currency: str | None
    credits: int
    amount: int


class Parked(NamedTuple):
    raw: bytes
    kind: str
    resolution: str | None


class Exit(NamedTuple):
    worker: str
    code: int | None  # None while it runs
    signal: int | None  # that the harness sent to end it
    last_words: str
    met_no_quota: bool
    met_nonsense: bool


@dataclass
class Ledger:
    postings: list  # each one's answer
    months: dict  # by answer
    entries: list
    source_credits: dict  # by answer, in the sources' order
    parked: list


@dataclass
class Evidence:
    sent: list
    garbled: set  # answers with a request that got three unusable replies
    ledger: Ledger
    undisturbed: Ledger
    results: list
    exits: list
    stuck: list


async def ledger(sql):
    postings = await sql.fetch("SELECT answer_id, month FROM postings")
    entries = await sql.fetch(
        "SELECT answer_id, account_kind, account, currency, credits, amount"
        " FROM entries LEFT JOIN postings ON postings.id = posting_id"
    )
    source_credits = defaultdict(list)
    for answer, credits in await sql.fetch(
        "SELECT answer_id, credits FROM source_credits JOIN postings ON postings.id = posting_id"
        " ORDER BY position"
    ):
        source_credits[answer].append(credits)
    parked = await sql.fetch("SELECT raw, kind, resolution FROM parked")
    return Ledger(
        [answer for answer, _ in postings],
        dict(postings),
        [Entry(*names, int(credits), int(amount)) for *names, credits, amount in entries],
        dict(source_credits),
        [Parked(*row) for row in parked],
    )


async def results(address, topic):
    partitions = [TopicPartition(topic, number) for number in range(PARTITIONS)]
    found = []
    async with AIOKafkaConsumer(bootstrap_servers=address, auto_offset_reset="earliest") as reader:
        reader.assign(partitions)
        for partition, end in (await reader.end_offsets(partitions)).items():
            while await reader.position(partition) < end:
                batches = await reader.getmany(timeout_ms=100)
                found += [json.loads(r.value) for records in batches.values() for r in records]
    return found
