"""The ledger at a glance: its totals, largest providers and latest answers."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger import tables
from worker.ledger.balances import PAYEES, Balance
from worker.ledger.reading import IS_ANSWER, among
from worker.ledger.sums import current
from worker.months import month_after
from worker.records import UNIT, Act, Kind

# These pay out what was earned, and earn nothing.
_PAYING = (Act.PAYOUT, Act.PAID, Act.RETURNED)


@dataclass(slots=True)
class Totals:
    earned: Balance = field(default_factory=Balance)  # by sources, held or not
    unsupported: Balance = field(default_factory=Balance)  # kept by the operator

    @property
    def credits(self) -> int:
        return (self.earned.credits + self.unsupported.credits) // UNIT

    def count(self, kind: str, balance: Balance) -> None:
        # The books balance, so what left the funding and missed the operator went to sources.
        self.earned.add(Balance(-balance.credits, {c: -a for c, a in balance.amounts.items()}))
        if kind == Kind.OPERATOR:
            self.unsupported.add(balance)


@dataclass(slots=True)
class Ranked:
    name: str
    is_held: bool
    earned: Balance = field(default_factory=Balance)


@dataclass(frozen=True, slots=True)
class Latest:
    id: str
    occurred_at: datetime
    revenue: int
    currency: str | None
    unsupported: int
    first_point: str | None  # users' text; None if erased, or if the answer states nothing


async def totals_by_month(connection: AsyncConnection) -> dict[date, Totals]:
    """By the month of the statement, with pools and adjustments."""
    sums = (await current(connection, tables.month_sums)).c
    return await _totals(connection, sums, sums.month, sums.kind.not_in(_PAYING))


async def totals_by_day(connection: AsyncConnection, month: date | None) -> dict[date, Totals]:
    """By the day of the answer."""
    sums = (await current(connection, tables.day_sums)).c
    within = (sums.day >= month) & (sums.day < month_after(month)) if month else true()
    return await _totals(connection, sums, sums.day, within)


async def held(connection: AsyncConnection) -> Balance:
    """What unclaimed domains and unidentified sources hold now."""
    sums = (await current(connection, tables.account_sums)).c
    query = _summed(sums).where(sums.account_kind.in_([Kind.UNCLAIMED, Kind.UNIDENTIFIED]))
    total = Balance()
    for row in await connection.execute(query):
        total.add(_balance(row))
    return total


async def top_providers(
    connection: AsyncConnection, month: date | None, most: int, skip: int = 0, search: str = ""
) -> list[Ranked]:
    """Providers and unclaimed domains whose name holds `search`, the largest credit first."""
    monthly = (await current(connection, tables.month_sums)).c
    within = monthly.month == month if month else true()
    sums = monthly if month else (await current(connection, tables.account_sums)).c
    ranking = select(sums.account, sums.account_kind).where(sums.account != "", within)
    if search:
        names = tables.providers.c
        registered = select(names.id).where(names.name.icontains(search, autoescape=True))
        ranking = ranking.where(
            sums.account.icontains(search, autoescape=True) | sums.account.in_(registered)
        )
    credits, account = func.sum(sums.credits), (sums.account, sums.account_kind)
    ranking = (
        ranking.where(sums.account_kind.in_(PAYEES))
        .group_by(*account)
        # A domain that has been claimed is left with nothing.
        .having((credits != 0) | (sums.account_kind == Kind.PROVIDER))
        .order_by(credits.desc(), *account)
    )
    rows = await connection.execute(ranking.offset(skip).limit(most))
    ranked = {(name, kind): Ranked(name, kind == Kind.UNCLAIMED) for name, kind in rows}

    earnings = _summed(monthly, monthly.account, monthly.account_kind).where(
        among(monthly.account, [name for name, _ in ranked]), within, monthly.kind.not_in(_PAYING)
    )
    for row in await connection.execute(earnings):
        if own := ranked.get((row.account, row.account_kind)):
            own.earned.add(_balance(row))
    return list(ranked.values())


async def latest_answers(connection: AsyncConnection, most: int) -> list[Latest]:
    """As they were first judged, the last posted first."""
    postings, answers = tables.postings.c, tables.answers.c
    newest = select(postings.id, postings.answer_id).where(IS_ANSWER)
    page = newest.order_by(postings.id.desc()).limit(most).subquery()
    judged, texts = tables.attributions, tables.answer_texts
    query = (
        select(answers.id, answers.occurred_at, answers.revenue, answers.currency)
        .add_columns(judged.c.unsupported, texts.c.key_points)
        .join_from(page, tables.answers, answers.id == page.c.answer_id)
        .join(judged, judged.c.posting_id == page.c.id)
        .outerjoin(texts, texts.c.posting_id == page.c.id)
    )
    rows: Any = await connection.execute(query.order_by(page.c.id.desc()))
    return [
        Latest(
            id_, at, int(revenue), code, unsupported, next(iter(from_json(points or "[]")), None)
        )
        for id_, at, revenue, code, unsupported, points in rows
    ]


async def _totals(
    connection: AsyncConnection, sums: Any, period: ColumnElement[date], within: ColumnElement[bool]
) -> dict[date, Totals]:
    query = _summed(sums, period, sums.account_kind).where(
        sums.account == "", sums.account_kind.in_([Kind.FUNDING, Kind.OPERATOR]), within
    )
    totals: dict[date, Totals] = defaultdict(Totals)
    for row in await connection.execute(query.order_by(period)):
        totals[row[0]].count(row.account_kind, _balance(row))
    return dict(totals)


def _summed(sums: Any, *keys: ColumnElement[Any]) -> Select[Any]:
    totals = (func.sum(sums[name]).label(name) for name in ("credits", "amount"))
    return select(*keys, sums.currency, *totals).group_by(*keys, sums.currency)


def _balance(row: Any) -> Balance:
    return Balance(int(row.credits), {row.currency: int(row.amount)} if row.amount else {})
