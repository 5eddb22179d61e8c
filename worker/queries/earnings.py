"""What a provider has earned, by day, month and URL. A held domain of its name counts too."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter
from sqlalchemy import Select, func, select, text, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.balances import PAYEES
from worker.ledger.reading import among
from worker.ledger.sums import current, unsealed
from worker.ledger.tables import day_sums, month_sums, url_sums
from worker.months import month_text
from worker.queries.paging import PAGE_ITEMS, Page, Serial, Units, key_of, page_of
from worker.records import Act, Kind

_DATED = TypeAdapter(tuple[date, str])
# The last URL's place in the order, and how many have been shown. A URL may be too long for this.
_RANKED = TypeAdapter(
    tuple[tuple[int, bytes, str], Serial], config=ConfigDict(val_json_bytes="hex")
)
# Past this many rows, to look up the leaders' sums takes as long as to add up all.
_MOST_LEADERS = 10_000
# For each month of an account: its leading URLs, and the most credits that any other has.
_LEADERS = """
    SELECT array_agg(url_key), CASE count(*) WHEN :most THEN greatest(min(credits), 0) END
    FROM (
        SELECT DISTINCT account_kind, month FROM month_sums
        WHERE account = :provider AND month = coalesce(:month, month)
    ) AS own, LATERAL (
        SELECT url_key, credits FROM url_sums
        WHERE account = :provider AND account_kind = own.account_kind AND month = own.month
        ORDER BY credits DESC LIMIT :most
    ) AS leaders GROUP BY account_kind, month
    UNION ALL
    SELECT array_agg(url_key), NULL FROM {unsealed} WHERE account = :provider
"""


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
    limit: int = PAGE_ITEMS,
) -> Page[UrlEarned]:
    """The largest credit first."""
    sums = (await current(connection, url_sums)).c
    order = (-func.sum(sums.credits), sums.url_key, sums.currency)
    query = _totals(sums, provider, sums.url_key).add_columns(func.min(sums.url).label("url"))
    if month:
        query = query.where(sums.month == month)
    last, shown = key_of(after, _RANKED) if after else (None, 0)
    if last:
        query = query.having(tuple_(*order) > last)
    query = query.order_by(*order).limit(limit + 1)
    rows = await _from_leaders(connection, query, provider, month, 2 * (shown + limit + 1), limit)
    return page_of(
        (await connection.execute(query)).all() if rows is None else rows,
        limit,
        lambda row: UrlEarned(url=row.url or None, **_earned(row)),
        lambda row: ((-int(row.credits), row.url_key.hex(), row.currency), shown + limit),
    )


async def _from_leaders(
    connection: AsyncConnection,
    query: Any,
    provider: str,
    month: date | None,
    most: int,
    limit: int,
) -> Sequence[Any] | None:
    """The page from each month's `most` largest URLs, or None if another could belong on it."""
    if most > _MOST_LEADERS:
        return None
    leaders = text(_LEADERS.format(unsealed=await unsealed(connection, url_sums)))
    asked = {"provider": provider, "month": month, "most": most}
    months = (await connection.execute(leaders, asked)).all()
    keys = {key for own, _ in months for key in own or ()}
    ceilings = [ceiling for _, ceiling in months if ceiling is not None]
    narrowed = query.where(among(query.selected_columns.url_key, list(keys)))
    rows = (await connection.execute(narrowed)).all()
    is_sure = not ceilings or (
        len(rows) > limit and rows[limit - 1].credits > sum(map(int, ceilings))
    )
    return rows if is_sure else None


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
