"""A judged answer's rows, as the procedures of migration 0005 take them."""

from collections.abc import Iterable
from typing import NamedTuple

from orjson import dumps
from pydantic_core import to_json

from worker.ledger.database import Driver
from worker.ledger.entries import entries_of
from worker.records import Credited

Row = tuple[object, ...]


class Posting(NamedTuple):
    credited: Credited
    event: bytes  # the bytes that `credited.content_hash` is the hash of
    content_id: str | None = None


class Rows(NamedTuple):
    """Each is in its table's order of columns, with its answer's place, from 1, as its posting."""

    attributions: list[Row]
    answer_texts: list[Row]
    source_credits: list[Row]
    entries: list[Row]


async def add_judgement(driver: Driver, posting_id: int, posting: Posting) -> None:
    """To a posting that this transaction has made."""
    query = "CALL add_judgements($1, $2, $3, $4, $5)"
    await driver.execute(query, [posting_id], *rows_of([posting]))


def rows_of(postings: Iterable[Posting]) -> Rows:
    """Money and sources' arrays go as text: asyncpg takes five times as long over their types."""
    rows = Rows([], [], [], [])
    for place, (credited, event, _) in enumerate(postings, 1):
        judge, policy = credited.judge, credited.policy
        usage, split = credited.usage, credited.split
        judged = (judge.name, judge.version, policy.unsupported, policy.corroboration)
        spent = (usage.requests, usage.input_tokens, usage.output_tokens)
        rows.attributions.append((place, *judged, credited.weights, split.unsupported, *spent))
        rows.answer_texts.append((place, to_json(credited.key_points), event, credited.occurred_at))
        for position, source in enumerate(credited.contributions):
            named = (place, position, source.source_id, source.url, source.digest, *source.account)
            bounds = [bound for span in source.evidence for bound in span or (0, 0)]
            scored = (source.player, dumps(source.scores).decode(), dumps(bounds).decode())
            earned = (split.credits[position], str(split.amounts[position]))
            rows.source_credits.append(named + scored + earned)
        for entry in entries_of(credited):
            moved = (entry.credits, str(entry.amount), entry.currency)
            rows.entries.append((place, *entry.account, *moved))
    return rows
