"""A list as one page of JSON, or whole as a stream."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from datetime import date
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, WithJsonSchema

from worker.api.services import Services
from worker.errors import Refused
from worker.months import read_month
from worker.queries.paging import PAGE_ITEMS, Page
from worker.settlement.spreadsheet import csv_text

T = TypeVar("T")

MOST_ITEMS = 1000
JSON_LINES = "application/x-ndjson"
AS_CSV: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}
AS_JSON_LINES: dict[int | str, dict[str, Any]] = {200: {"content": {JSON_LINES: {}}}}
# Of a connection, a cursor and a limit.
Fetch = Callable[[Any, str | None, int], Awaitable[Page[Any]]]


def _month(text: str) -> date:
    try:
        return read_month(text)
    except Refused as fault:
        raise ValueError(str(fault)) from None


_MONTH_SCHEMA = {"type": "string", "pattern": "^2[0-9]{3}-(0[1-9]|1[0-2])$"}
Month = Annotated[date, BeforeValidator(_month), WithJsonSchema(_MONTH_SCHEMA)]


class Asked(BaseModel):
    # Passed over, a misspelt `preview` would post, and a misspelt filter would give other sums.
    model_config = ConfigDict(extra="forbid")


class Paged(Asked):
    after: str | None = Field(None, max_length=1000, description="The `next` of the last page.")
    limit: int = Field(PAGE_ITEMS, ge=1, le=MOST_ITEMS)
    format: Literal["json", "csv"] = Field("json", description="CSV holds every page.")


class Days(Paged):
    since: date = Field(date.min, description="The first day.")
    until: date = Field(date.max, description="The last day, included.")


async def listed(
    services: Services, asked: Paged, kind: type[T], fetch: Fetch, csv_page: int = MOST_ITEMS
) -> Response:
    if asked.format == "json":
        async with services.database.snapshot() as connection:
            page = await fetch(connection, asked.after, asked.limit)
        return Response(page.model_dump_json(), media_type="application/json")
    adapter = TypeAdapter(kind)
    columns = list(adapter.json_schema(mode="serialization")["properties"])

    def rows(items: list[T]) -> str:
        records = (adapter.dump_python(item, mode="json") for item in items)
        return csv_text([_cell(record[name]) for name in columns] for record in records)

    head = csv_text([columns])
    return await streamed(services, fetch, rows, "text/csv", asked.after, csv_page, head)


async def streamed(
    services: Services,
    fetch: Fetch,
    write: Callable[[list[T]], str | bytes],
    media_type: str,
    after: str | None = None,
    page_items: int = MOST_ITEMS,
    head: str = "",
) -> Response:
    """A slow reader holds no connection. A fault midway breaks the transfer off, visibly."""

    async def read(cursor: str | None) -> Page[T]:
        async with (
            asyncio.timeout(services.settings.http_timeout_s),
            services.database.snapshot() as connection,
        ):
            return await fetch(connection, cursor, page_items)

    async def chunks(page: Page[T]) -> AsyncIterator[str | bytes]:
        yield head
        while True:
            for start in range(0, len(page.items), MOST_ITEMS):
                yield write(page.items[start : start + MOST_ITEMS])
                await asyncio.sleep(0)  # other requests' turn
            if not page.next:
                return
            page = await read(page.next)

    # The first is read now, so that its fault can still be a status.
    return StreamingResponse(chunks(await read(after)), media_type=media_type)


def _cell(value: object) -> object:
    return " ".join(value) if isinstance(value, list) else value
