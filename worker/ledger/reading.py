"""Reading posted answers back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import (
    ColumnElement,
    Table,
    any_,
    func,
    literal,
    literal_column,
    select,
)
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.tables import (
    answer_texts,
    answers,
    attributions,
    entries,
    postings,
    source_credits,
)
from worker.records import (
    Account,
    Act,
    Contribution,
    Credited,
    Entry,
    JudgeId,
    Kind,
    Policy,
    Split,
    Usage,
)

ERASED = "[erased]"

# Written into the SQL, so that the planner can use the partial index on it.
IS_ANSWER: ColumnElement[bool] = postings.c.kind == literal_column("'answer'")
IS_CORRECTION: ColumnElement[bool] = postings.c.kind != literal_column("'answer'")

_JUDGED = (
    select(answers, attributions, postings.c.month, postings.c.posted_at, answer_texts.c.key_points)
    .join_from(answers, postings, postings.c.answer_id == answers.c.id)
    .join(attributions, attributions.c.posting_id == postings.c.id)
    .outerjoin(answer_texts, answer_texts.c.posting_id == postings.c.id)
)


@dataclass(frozen=True, slots=True)
class Correction:
    posting_id: int
    kind: str
    month: date
    posted_at: datetime
    reason: str
    entries: list[Entry]


@dataclass(frozen=True, slots=True)
class Posted:
    """The judgement in force, and every posting about the answer since its first."""

    posting_id: int
    month: date
    posted_at: datetime
    credited: Credited
    entries: list[Entry]
    corrections: list[Correction]


async def find_answers(connection: AsyncConnection, ids: list[str]) -> dict[str, Credited]:
    """As they were first posted."""
    heads = (await connection.execute(_JUDGED.where(IS_ANSWER, among(answers.c.id, ids)))).all()
    sources = await _parts(connection, source_credits, [head.posting_id for head in heads])
    return {head.id: _credited(head, sources[head.posting_id]) for head in heads}


async def standing_posting(connection: AsyncConnection, answer_id: str) -> int | None:
    """The one that holds the answer's newest scores."""
    about = select(func.max(postings.c.id)).where(postings.c.answer_id == answer_id)
    newest = about.where(IS_CORRECTION, postings.c.kind == Act.REJUDGEMENT).scalar_subquery()
    first = about.where(IS_ANSWER).scalar_subquery()
    standing: int | None = await connection.scalar(select(func.coalesce(newest, first)))
    return standing


async def find_story(
    connection: AsyncConnection, answer_id: str
) -> tuple[Posted, dict[str, Any] | None] | None:
    """A posted answer, with the event that was judged unless that has been erased."""
    if (standing := await standing_posting(connection, answer_id)) is None:
        return None
    query = _JUDGED.add_columns(answer_texts.c.event).where(postings.c.id == standing)
    head = (await connection.execute(query)).one()
    about = select(postings).where(postings.c.answer_id == answer_id, IS_CORRECTION)
    later = await _with_pool_money(connection, (await connection.execute(about)).all())
    sources = await _parts(connection, source_credits, [standing])
    lines = await _parts(connection, entries, [standing, *(row.id for row in later)])
    corrections = [
        Correction(row.id, row.kind, row.month, row.posted_at, row.reason, _entries(lines[row.id]))
        for row in later
    ]
    credited, own = _credited(head, sources[standing]), _entries(lines[standing])
    posted = Posted(standing, head.month, head.posted_at, credited, own, corrections)
    return posted, from_json(head.event) if head.event else None


async def _with_pool_money(connection: AsyncConnection, corrections: Sequence[Any]) -> list[Any]:
    """In order, with the postings that moved a closed month's pool money along with them."""
    if not corrections:
        return []
    carried = select(postings).where(
        postings.c.answer_id.is_(None),
        postings.c.kind == Act.POOL,
        postings.c.earned_in == corrections[0].earned_in,
        among(postings.c.corrects, [row.id for row in corrections]),
    )
    return sorted([*corrections, *await connection.execute(carried)], key=lambda row: row.id)


def _entries(lines: list[Any]) -> list[Entry]:
    return [Entry(_account(row), int(row.credits), int(row.amount), row.currency) for row in lines]


async def _parts(
    connection: AsyncConnection, table: Table, posting_ids: list[int]
) -> dict[int, list[Any]]:
    wanted = among(table.c.posting_id, posting_ids)
    parts = defaultdict(list)
    for row in await connection.execute(select(table).where(wanted).order_by(*table.primary_key)):
        parts[row.posting_id].append(row)
    return parts


def among(column: ColumnElement[Any], values: Sequence[Any]) -> ColumnElement[bool]:
    # One array, so that the statement is the same for any number of values.
    return column == any_(literal(list(values), ARRAY(type(column.type))))


def _account(row: Any) -> Account:
    return Account(Kind(row.account_kind), row.account)


def _credited(head: Any, sources: list[Any]) -> Credited:
    return Credited(
        answer_id=head.id,
        content_hash=head.content_hash,
        occurred_at=head.occurred_at,
        revenue=int(head.revenue),
        currency=head.currency,
        judge=JudgeId(head.judge_name, head.judge_version),
        usage=Usage(head.requests, head.input_tokens, head.output_tokens),
        policy=Policy(head.unsupported_policy, tuple(head.corroboration)),
        key_points=from_json(head.key_points) if head.key_points else [ERASED] * len(head.weights),
        weights=head.weights,
        contributions=[
            Contribution(
                source_id=source.source_id,
                url=source.url,
                digest=source.digest,
                account=_account(source),
                player=source.player,
                scores=source.scores,
                evidence=[
                    (start, end) if end else None
                    for start, end in zip(source.evidence[::2], source.evidence[1::2], strict=False)
                ],
            )
            for source in sources
        ],
        split=Split(
            [source.credits for source in sources],
            [int(source.amount) for source in sources],
            head.unsupported,
        ),
    )
