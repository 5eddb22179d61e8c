"""What judging has used, and what that costs at the configured prices."""

from datetime import date
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import func, select, tuple_
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.sums import current
from worker.ledger.tables import usage_sums
from worker.queries.paging import PAGE_ITEMS, Page, Units, key_of, page_of
from worker.records import DECIMALS
from worker.settings import Settings

_PRICED_TOKENS = 10**6
_PLACE = TypeAdapter(tuple[date, str])
_COUNTS = ("judgements", "requests", "input_tokens", "output_tokens")


class DayUsage(BaseModel):
    day: date = Field(description="On which the answers occurred.")
    judge: str
    judgements: int
    requests: int
    input_tokens: int
    output_tokens: int
    cost: Units | None = Field(description="At today's prices. Null unless they are set.")
    currency: str | None


async def usage_by_day(
    connection: AsyncConnection,
    settings: Settings,
    since: date = date.min,
    until: date = date.max,
    after: str | None = None,
    limit: int | None = PAGE_ITEMS,
) -> Page[DayUsage]:
    sums = (await current(connection, usage_sums)).c
    order = (sums.day, sums.judge)
    query = select(*order, *(func.sum(sums[name]).label(name) for name in _COUNTS))
    query = query.where(sums.day.between(since, until)).group_by(*order).order_by(*order)
    if after:
        query = query.where(tuple_(*order) > key_of(after, _PLACE))
    rows = (await connection.execute(query.limit(limit and limit + 1))).all()
    return page_of(rows, limit, lambda row: _priced(row, settings), lambda row: row[:2])


def _priced(row: Any, settings: Settings) -> DayUsage:
    reading, writing = settings.llm_input_price, settings.llm_output_price
    if reading is None or writing is None:
        return DayUsage(**row._asdict(), cost=None, currency=None)
    cost = int(row.input_tokens) * int(reading.scaleb(DECIMALS))
    cost += int(row.output_tokens) * int(writing.scaleb(DECIMALS))
    currency = settings.llm_price_currency
    return DayUsage(**row._asdict(), cost=cost // _PRICED_TOKENS, currency=currency)
