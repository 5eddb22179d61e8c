"""Every stored row of a posting, as it is sealed and checked.

Values stay as near to the stored ones as they can: they are hashed, and they may be corrupt.
Amounts are whole billionths, as text.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.database import driver_of

TEXT_SUM_BYTES = 8


class Head(NamedTuple):
    id: int
    judged: int | None  # the posting whose scores this one pays or moves
    kind: str
    month: str
    earned_in: str | None
    answer_id: str | None
    corrects: int | None
    reason: str | None
    posted_at: str
    content_hash: str | None
    occurred_at: str | None
    revenue: str | None
    currency: str | None
    judge_name: str | None
    judge_version: str | None
    policy: str | None
    corroboration: list[int] | None
    weights: list[int] | None
    unsupported: int | None
    usage: str
    text_sum: bytes | None  # of the key points, unless they are erased


class Source(NamedTuple):
    """These sort in the order that settles ties."""

    account_kind: str
    account: str
    digest: str
    url: str
    source_id: str
    position: int
    player: int
    scores: list[int]
    credits: str
    amount: str
    details: str


class Entered(NamedTuple):
    account_kind: str
    account: str
    credits: str
    amount: str
    currency: str | None


class Moved(NamedTuple):
    position: int
    judged: int
    giver_kind: str
    giver: str
    taker_kind: str
    taker: str


class Sheet(NamedTuple):
    head: Head
    sources: list[Source]
    entries: list[Entered]
    moves: list[Moved]


_UTC = """to_char({} AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')"""
_HEADS = f"""
    SELECT postings.id, attributions.posting_id, kind, to_char(month, 'YYYY-MM'),
        to_char(earned_in, 'YYYY-MM'), answer_id, corrects, reason, {_UTC.format("posted_at")},
        encode(content_hash, 'hex'), {_UTC.format("answers.occurred_at")},
        revenue::text, currency,
        judge_name, judge_version, unsupported_policy, corroboration, weights, unsupported,
        concat_ws(' ', requests, input_tokens, output_tokens),
        (SELECT substr(sha256(key_points), 1, {TEXT_SUM_BYTES}) FROM answer_texts
            WHERE posting_id = postings.id)
    FROM postings
    LEFT JOIN LATERAL (SELECT * FROM answers WHERE id = answer_id OFFSET 0) AS answers ON true
    LEFT JOIN LATERAL (
        SELECT * FROM attributions WHERE posting_id =
            CASE WHEN kind IN ('answer', 'rejudgement') THEN postings.id ELSE corrects END
        OFFSET 0
    ) AS attributions ON true
    WHERE postings.id = ANY($1) ORDER BY postings.id
"""
_SOURCES = """
    SELECT posting_id, account_kind, account, encode(digest, 'hex'), coalesce(url, ''), source_id,
        position, player, scores, credits::text, amount::text, concat(url IS NULL, evidence)
    FROM source_credits WHERE posting_id = ANY($1)
"""
_ENTRIES = """
    SELECT posting_id, account_kind, account, credits::text, amount::text, currency
    FROM entries WHERE posting_id = ANY($1)
"""
_MOVES = """
    SELECT posting_id, position, judged, giver_kind, giver, taker_kind, taker
    FROM moves WHERE posting_id = ANY($1)
"""


async def posting_ids(
    connection: AsyncConnection, after: int, through: int, most: int | None = None
) -> list[int]:
    query = "SELECT ARRAY(SELECT id FROM postings WHERE id > $1 AND id <= $2 ORDER BY id LIMIT $3)"
    ids: list[int] = await (await driver_of(connection)).fetchval(query, after, through, most)
    return ids


async def read_sheets(connection: AsyncConnection, ids: Sequence[int]) -> list[Sheet]:
    driver = await driver_of(connection)
    heads = list(map(Head._make, await driver.fetch(_HEADS, ids)))
    sources = _by_posting(await driver.fetch(_SOURCES, [head.judged for head in heads]), Source)
    entries = _by_posting(await driver.fetch(_ENTRIES, ids), Entered)
    moves = _by_posting(await driver.fetch(_MOVES, ids), Moved)
    return [Sheet(head, sources[head.judged], entries[head.id], moves[head.id]) for head in heads]


def _by_posting(rows: list[Any], shape: Any) -> dict[int | None, list[Any]]:
    grouped: dict[int | None, list[Any]] = defaultdict(list)
    for row in rows:
        grouped[row[0]].append(tuple.__new__(shape, row[1:]))
    for own in grouped.values():
        own.sort()
    return grouped
