"""Routes about one provider. Its own token may call each, so none holds users' text or a rival."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from worker.api.callers import OWNERS, Served
from worker.api.evidence import evidence_file
from worker.api.listing import (
    AS_CSV,
    AS_JSON_LINES,
    JSON_LINES,
    Asked,
    Days,
    Month,
    Paged,
    listed,
    streamed,
)
from worker.errors import Refused
from worker.queries import earnings
from worker.queries.content_telemetry import session_lines, sessions
from worker.queries.lines import Line, LinePosting, StatementMonth, behind_line, statement_months
from worker.queries.paging import Page
from worker.records import Act
from worker.settlement.rendering import MEDIA_TYPES, render
from worker.settlement.statements import completed, month_summary

# A provider's name may hold a slash.
router = APIRouter(
    prefix="/v1/providers/{provider:path}", tags=["providers"], dependencies=[OWNERS]
)

# URLs change places as they earn, so their CSV is read at one moment.
_ALL_URLS = 2**62
_INERT = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox"}


class Urls(Paged):
    month: Month | None = Field(None, description="Without it, all months together.")


class Whose(Asked):
    held: bool = Field(False, description="The held domain, if a provider has the same name.")


class OneMonth(Whose):
    month: Month


class OfLine(Paged, OneMonth):
    kind: Act | None = None
    earned_in: Month | None = None
    currency: str | None = Field(None, pattern="^([A-Z]{3})?$", description="Empty for no money.")


class Form(Whose):
    format: Literal["json", "csv", "html", "summary"] = Field(
        "json", description="`summary` is the signed part of the JSON, without items and URLs."
    )


@router.get("/earnings/days", response_model=Page[earnings.DayEarned], responses=AS_CSV)
async def earnings_by_day(
    provider: str, asked: Annotated[Days, Query()], services: Served
) -> Response:
    """By the day that each answer occurred, with its corrections. Pools have no day."""
    return await listed(
        services,
        asked,
        earnings.DayEarned,
        lambda db, *page: earnings.by_day(db, provider, asked.since, asked.until, *page),
    )


@router.get("/earnings/months", response_model=Page[earnings.MonthEarned], responses=AS_CSV)
async def earnings_by_month(
    provider: str, asked: Annotated[Paged, Query()], services: Served
) -> Response:
    """By the month posted to, with pools and adjustments, and without payouts."""
    return await listed(
        services,
        asked,
        earnings.MonthEarned,
        lambda db, *page: earnings.by_month(db, provider, *page),
    )


@router.get("/earnings/urls", response_model=Page[earnings.UrlEarned], responses=AS_CSV)
async def earnings_by_url(
    provider: str, asked: Annotated[Urls, Query()], services: Served
) -> Response:
    """The largest credit first."""
    return await listed(
        services,
        asked,
        earnings.UrlEarned,
        lambda db, *page: earnings.by_url(db, provider, asked.month, *page),
        csv_page=_ALL_URLS,
    )


@router.get("/answers", response_model=Page[LinePosting], responses=AS_CSV)
async def answers_behind_a_line(
    provider: str, asked: Annotated[OfLine, Query()], services: Served
) -> Response:
    """The postings that add up to a statement's line, or to all the lines of a month."""
    line = Line(asked.month, asked.kind, asked.earned_in, asked.currency, asked.held)
    return await listed(
        services, asked, LinePosting, lambda db, *page: behind_line(db, provider, line, *page)
    )


@router.get("/telemetry", response_class=Response, responses=AS_JSON_LINES)
async def content_telemetry(
    provider: str, asked: Annotated[OneMonth, Query()], services: Served
) -> Response:
    """A month's usage as Content Telemetry 1.0: one session document a line."""
    line = Line(asked.month, held=asked.held)
    return await streamed(
        services, lambda db, *page: sessions(db, provider, line, *page), session_lines, JSON_LINES
    )


@router.get("/statements", response_model=Page[StatementMonth], responses=AS_CSV)
async def list_statements(
    provider: str, asked: Annotated[Paged, Query()], services: Served
) -> Response:
    """The months that have a statement, the newest first."""
    return await listed(
        services, asked, StatementMonth, lambda db, *page: statement_months(db, provider, *page)
    )


@router.get(
    "/statements/{month}", responses={200: {"content": {t: {} for t in MEDIA_TYPES.values()}}}
)
async def read_statement(
    provider: str, month: Month, asked: Annotated[Form, Query()], services: Served
) -> Response:
    """The same bytes as `maxshapley statement` prints."""
    whole = None
    async with services.database.snapshot() as connection:
        try:
            summary = await month_summary(connection, month, provider, asked.held)
        except Refused:
            summary = None
        if summary and asked.format != "summary":
            whole = await completed(connection, month, summary)
    if summary is None:
        raise HTTPException(404, "this provider has no entries and no balance in that month")
    if whole is None:
        return JSONResponse(summary)
    content = await asyncio.to_thread(render, whole, asked.format)
    return Response(content, headers=_INERT, media_type=MEDIA_TYPES[asked.format])


@router.get("/statements/{month}/evidence", response_class=Response, responses=AS_JSON_LINES)
async def read_evidence(
    provider: str, month: Month, asked: Annotated[Whose, Query()], services: Served
) -> Response:
    """The file with which `maxshapley check` recomputes a closed month's statement."""
    file = await evidence_file(services, month, provider, asked.held)
    if file is None:
        raise HTTPException(404, "that month is open, or this provider has no statement of it")
    return file
