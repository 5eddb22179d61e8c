"""A statement's evidence file, as a download."""

from datetime import date
from typing import Any

from fastapi import Response

from worker.api.listing import JSON_LINES, streamed
from worker.api.services import Services
from worker.errors import Refused
from worker.queries.paging import Page
from worker.settlement.evidence import Evidence
from worker.settlement.statements import account_of, month_summary

# Other requests wait while a page is hashed.
_PAGE_LINES = 200


async def evidence_file(services: Services, month: date, name: str, held: bool) -> Response | None:
    """None without a signed statement. Its month never changes, so the pages need no one moment."""
    async with services.database.snapshot() as connection:
        try:
            summary = await month_summary(connection, month, name, held)
        except Refused:
            return None
    if not summary["closed"]:
        return None

    async def fetch(connection: Any, after: str | None, limit: int) -> Page[bytes]:
        evidence = await Evidence.of(connection, month)
        lines = await evidence.page(account_of(summary), int(after or 0), limit)
        return Page(items=[*lines.values()], next=str(max(lines)) if len(lines) == limit else None)

    return await streamed(services, fetch, b"".join, JSON_LINES, page_items=_PAGE_LINES)
