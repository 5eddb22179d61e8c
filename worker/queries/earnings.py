"""What a provider has earned, by day, month and URL. A held domain of its name counts too."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import Select, func, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.sums import current
from worker.ledger.tables import day_sums, month_sums, url_sums
from worker.months import month_text
from worker.queries.paging import PAGE_ITEMS, Page, Units, key_of, page_of
from worker.records import Act, Kind

PAYEES = (Kind.PROVIDER, Kind.UNCLAIMED)
_DATED = TypeAdapter(tuple[date, str])
_RANKED = TypeAdapter(tuple[int, str, str])


class Earned(BaseModel):
    credits: Units
    amount: Units
    currency: str | None = Field(description="Null for credits that came without money.")


class DayEarned(Earned):
    day: date


class MonthEarned(Earned):
    month: str


class UrlEarned(Earned):
    url: str | None


async def by_day(
    connection: AsyncConnection,
    provider: str,
    since: date = date.min,
    until: date = date.max,
    after: str | None = None,
    limit: int | None = PAGE_ITEMS,
) -> Page[DayEarned]:
    """By the day that each answer occurred, with its corrections. Pools have no day."""
    sums = (await current(connection, day_sums)).c
    query = _totals(sums, provider, sums.day).where(sums.day.between(since, until))
    rows = await _by_date(connection, query, after, limit)
    return page_of(rows, limit, lambda row: DayEarned(day=row[0], **_earned(row)), _date_key)


async def by_month(
    connection: AsyncConnection,
    provider: str,
    after: str | None = None,
    limit: int | None = PAGE_ITEMS,
    kinds: Sequence[Kind] = PAYEES,
) -> Page[MonthEarned]:
    """By the month posted to, with pools and adjustments, and without payouts."""
    sums = (await current(connection, month_sums)).c
    query = _totals(sums, provider, sums.month).where(sums.kind.not_in([Act.PAYOUT, Act.RETURNED]))
    query = query.where(sums.account_kind.in_(kinds))
    rows = await _by_date(connection, query, after, limit)
    return page_of(
        rows, limit, lambda row: MonthEarned(month=month_text(row[0]), **_earned(row)), _date_key
    )


async def by_url(
    connection: AsyncConnection,
    provider: str,
    month: date | None = None,
    after: str | None = None,
    limit: int | None = PAGE_ITEMS,
) -> Page[UrlEarned]:
    """The largest credit first."""
    sums = (await current(connection, url_sums)).c
    # A URL may be too long for a cursor.
    order = (-func.sum(sums.credits), func.encode(sums.url_key, "hex"), sums.currency)
    query = _totals(sums, provider, sums.url_key).add_columns(func.min(sums.url).label("url"))
    if month:
        query = query.where(sums.month == month)
    if after:
        query = query.having(tuple_(*order) > key_of(after, _RANKED))
    rows = await connection.execute(query.order_by(*order).limit(limit and limit + 1))
    return page_of(
        rows.all(),
        limit,
        lambda row: UrlEarned(url=row.url or None, **_earned(row)),
        lambda row: (-int(row.credits), row.url_key.hex(), row.currency),
    )


def _totals(sums: Any, provider: str, key: Any) -> Select[Any, Any, Any, Any]:
    credits, amount = func.sum(sums.credits), func.sum(sums.amount)
    return (
        select(key, sums.currency, credits.label("credits"), amount.label("amount"))
        .where(sums.account == provider, sums.account_kind.in_(PAYEES))
        .group_by(key, sums.currency)
        .having((credits != 0) | (amount != 0))
    )


async def _by_date(
    connection: AsyncConnection, query: Any, after: str | None, limit: int | None
) -> Sequence[Any]:
    order = query.selected_columns[:2]
    if after:
        query = query.where(tuple_(*order) > key_of(after, _DATED))
    return (await connection.execute(query.order_by(*order).limit(limit and limit + 1))).all()


def _date_key(row: Any) -> object:
    return row[0], row.currency


def _earned(row: Any) -> dict[str, Any]:
    return {
        "credits": int(row.credits),
        "amount": int(row.amount),
        "currency": row.currency or None,
    }
