"""One event, judged and split. Needs no database."""

import hashlib
from collections.abc import Awaitable, Callable
from datetime import datetime
from functools import partial

from worker.credit.payees import Page, account_of, public_url
from worker.credit.players import number_players
from worker.credit.registry import Registry
from worker.credit.split import split
from worker.errors import Failed, Halt, Park
from worker.events.answer import AnswerEvent
from worker.judge import Judge
from worker.records import Contribution, Credited, Judgement, Policy
from worker.telemetry import trace_of

_DIGEST_BYTES = 16


async def attribute(
    event: AnswerEvent,
    judge: Judge,
    policy: Policy,
    received_at: datetime,
    registry: Callable[[], Awaitable[Registry]] | None = None,
) -> Credited:
    judgement = await _judged(event, judge)
    occurred_at = event.occurred_at or received_at
    # Asked for last, since judging may have taken long.
    owner_of = partial((await registry()).owner_at, occurred_at) if registry else None
    sources = contributions(event, judgement, owner_of)
    revenue = event.revenue.units if event.revenue else 0
    return Credited(
        answer_id=event.id,
        content_hash=event.content_hash,
        occurred_at=occurred_at,
        revenue=revenue,
        currency=event.revenue.currency if event.revenue else None,
        judge=judge.id,
        usage=judgement.usage,
        policy=policy,
        key_points=judgement.key_points,
        weights=judgement.weights,
        contributions=sources,
        split=split(sources, judgement.weights, revenue, policy),
    )


async def _judged(event: AnswerEvent, judge: Judge) -> Judgement:
    if not event.sources or not event.answer.strip():
        return Judgement([], [], [[] for _ in event.sources], [[] for _ in event.sources])
    try:
        return await judge.judge(event)
    except (Park, Halt):
        raise
    except Exception as error:
        # Text that breaks the judge would do so on every redelivery, and block its partition.
        raise Failed(f"the judge broke: {trace_of(error)}", repr(error)) from None


def contributions(
    event: AnswerEvent, judgement: Judgement, owner_of: Callable[[Page], str | None] | None = None
) -> list[Contribution]:
    accounts = [account_of(source.provider, source.url, owner_of) for source in event.sources]
    players = number_players(
        [account.name for account in accounts],
        [source.text for source in event.sources],
        judgement.scores,
    )
    return [
        Contribution(
            source_id=str(source.id),
            url=source.url and public_url(source.url, event.query),
            digest=hashlib.sha256(source.text.encode()).digest()[:_DIGEST_BYTES],
            account=account,
            player=player,
            scores=scores,
            evidence=evidence,
        )
        for source, account, player, scores, evidence in zip(
            event.sources, accounts, players, judgement.scores, judgement.evidence, strict=True
        )
    ]
