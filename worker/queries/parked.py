"""Parked events, a page at a time. A cause may quote users' text: no provider may see one."""

from pydantic import TypeAdapter
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.parking import SUMMARY, WAITING, Parked
from worker.ledger.tables import parked
from worker.queries.paging import PAGE_ITEMS, Page, Serial, key_of, page_of

_PLACE = TypeAdapter[int](Serial)


async def parked_page(
    connection: AsyncConnection,
    resolved_too: bool = False,
    after: str | None = None,
    limit: int = PAGE_ITEMS,
) -> Page[Parked]:
    """The oldest first."""
    query = SUMMARY if resolved_too else SUMMARY.where(WAITING)
    if after:
        query = query.where(parked.c.id > key_of(after, _PLACE))
    rows = (await connection.execute(query.limit(limit + 1))).all()
    return page_of(rows, limit, lambda row: Parked(*row), lambda row: row.id)
