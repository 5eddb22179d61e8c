"""One answer with its corrections, as a given caller may see it."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.access import Caller, Role
from worker.events.attribution import Attribution, SourceShare
from worker.ledger.reading import ERASED, Posted, find_story
from worker.ledger.tables import moves
from worker.months import month_text
from worker.queries.paging import Units
from worker.records import UNEARNED, Entry, JudgeId, Kind, Policy, Usage

_HIDDEN = "Null for a provider."


class ShownPoint(BaseModel):
    text: str | None = Field(description=_HIDDEN)
    weight: float


class ShownSource(SourceShare):
    url: str | None
    amount: Units
    passages: list[str | None] = Field(description="For each key point, the text of `evidence`.")
    holder: str | None = Field(description="Who has this share now, after claims and reversals.")


class ShownEntry(BaseModel):
    kind: Kind
    account: str | None
    credits: Units
    amount: Units
    currency: str | None


class ShownCorrection(BaseModel):
    posting: int
    kind: str
    month: str
    posted_at: datetime
    reason: str | None = Field(description=_HIDDEN)
    entries: list[ShownEntry]


class ShownRevenue(BaseModel):
    amount: Units
    currency: str


class ShownAnswer(BaseModel):
    """The judgement in force. A provider gets only its own sources, entries and corrections."""

    id: str
    occurred_at: datetime
    month: str
    posted_at: datetime
    query: str | None = Field(description="Null for a provider, and once erased.")
    answer: str | None = Field(description="Null for a provider, and once erased.")
    key_points: list[ShownPoint]
    sources: list[ShownSource]
    unsupported: float
    redistributed: float
    revenue: ShownRevenue | None
    policy: Policy
    judge: JudgeId
    usage: Usage | None = Field(description=_HIDDEN)
    entries: list[ShownEntry]
    corrections: list[ShownCorrection]


async def answer_for(
    connection: AsyncConnection, caller: Caller, answer_id: str
) -> ShownAnswer | None:
    """None both for an answer that is not posted and for one that is not the caller's."""
    if not (story := await find_story(connection, answer_id)):
        return None
    holders = await _holders(connection, story[0])
    whole = _whole(*story, holders)
    if caller.role in (Role.OPERATOR, Role.AUDITOR):
        return whole
    return _part(whole, holders, caller.provider) if caller.provider else None


async def whole_answer(
    connection: AsyncConnection, posted: Posted, event: dict[str, Any] | None
) -> ShownAnswer:
    return _whole(posted, event, await _holders(connection, posted))


async def _holders(connection: AsyncConnection, posted: Posted) -> list[list[str]]:
    """For each source, all who have held its share, in turn."""
    holders = [[source.account.name] for source in posted.credited.contributions]
    moved = select(moves.c.position, moves.c.taker).where(moves.c.judged == posted.posting_id)
    for position, taker in await connection.execute(moved.order_by(moves.c.posting_id)):
        if position != UNEARNED:
            holders[position].append(taker)
    return holders


def _whole(posted: Posted, event: dict[str, Any] | None, holders: list[list[str]]) -> ShownAnswer:
    credited = posted.credited
    attribution = Attribution.of(credited).model_dump()
    for row, source in enumerate(attribution["sources"]):
        source["url"] = credited.contributions[row].url
        source["amount"] = credited.split.amounts[row]
        source["holder"] = holders[row][-1] or None
        source["passages"] = [
            span and (event["sources"][row]["text"][slice(*span)] if event else ERASED)
            for span in source["evidence"]
        ]
    currency = credited.currency
    return ShownAnswer(
        **attribution,
        month=month_text(posted.month),
        posted_at=posted.posted_at,
        query=event["query"] if event else None,
        answer=event["answer"] if event else None,
        revenue=ShownRevenue(amount=credited.revenue, currency=currency) if currency else None,
        entries=_entries(posted.entries),
        corrections=[
            ShownCorrection(
                posting=later.posting_id,
                kind=later.kind,
                month=month_text(later.month),
                posted_at=later.posted_at,
                reason=later.reason,
                entries=_entries(later.entries),
            )
            for later in posted.corrections
        ],
    )


def _part(whole: ShownAnswer, holders: list[list[str]], provider: str) -> ShownAnswer | None:
    def own(entries: list[ShownEntry]) -> list[ShownEntry]:
        return [entry for entry in entries if entry.account == provider]

    sources = [
        source.model_copy(
            update={"provider": provider, "holder": provider if names[-1] == provider else None}
        )
        for source, names in zip(whole.sources, holders, strict=True)
        if provider in names
    ]
    corrections = [
        later.model_copy(update={"reason": None, "entries": own(later.entries)})
        for later in whole.corrections
        if own(later.entries)
    ]
    if not (sources or corrections):
        return None
    # Field by field, so that one added later is not shown until someone decides that it may be.
    return ShownAnswer(
        id=whole.id,
        occurred_at=whole.occurred_at,
        month=whole.month,
        posted_at=whole.posted_at,
        query=None,
        answer=None,
        key_points=[ShownPoint(text=None, weight=point.weight) for point in whole.key_points],
        sources=sources,
        unsupported=whole.unsupported,
        redistributed=whole.redistributed,
        revenue=whole.revenue,
        policy=whole.policy,
        judge=whole.judge,
        usage=None,
        entries=own(whole.entries),
        corrections=corrections,
    )


def _entries(entries: list[Entry]) -> list[ShownEntry]:
    return [
        ShownEntry(
            kind=entry.account.kind,
            account=entry.account.name or None,
            credits=entry.credits,
            amount=entry.amount,
            currency=entry.currency,
        )
        for entry in entries
    ]
