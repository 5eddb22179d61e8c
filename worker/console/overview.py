"""The first page: what was earned, what is held, what judging cost, and the stream's health."""

from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from worker.console.formats import address
from worker.console.trend import days_of, trend
from worker.console.visits import Month, Reader, Staff, Visit
from worker.queries import overview
from worker.queries.parked import parked_page
from worker.queries.usage import usage_by_day

router = APIRouter()

_TOP = 8


@router.get("/")
async def first_page(request: Request, visit: Reader, month: Month, unit: str = "") -> Response:
    if visit.caller.provider:
        return RedirectResponse(address("provider", name=visit.caller.provider), 303)
    async with visit.services.database.snapshot() as connection:
        months = await overview.totals_by_month(connection)
        days = await overview.totals_by_day(connection, month)
        top = await overview.top_providers(connection, month, _TOP)
        held = await overview.held(connection)
        usage = await usage_by_day(connection, visit.services.settings, *days_of(month), limit=None)
        parked = await parked_page(connection)
    totals = overview.Totals()
    for own in (own for at, own in months.items() if month in (None, at)):
        totals.earned.add(own.earned)
        totals.unsupported.add(own.unsupported)
    earned = {day: own.earned for day, own in days.items()}
    unsupported = {day: own.unsupported for day, own in days.items()}
    return visit.page(
        "overview",
        month=month,
        months=list(months),
        totals=totals,
        trend=trend([earned, unsupported], month, unit),
        top=top,
        held=held,
        usage=usage.items,
        parked=parked,
        **_stream(request, visit),
    )


@router.get("/stream")
async def stream(request: Request, visit: Staff) -> Response:
    """The part of the first page that renews itself."""
    return visit.page("stream", **_stream(request, visit))


def _stream(request: Request, visit: Visit) -> dict[str, Any]:
    settings = visit.services.settings
    reading = request.app.state.stream_status.latest(settings)
    return {"has_kafka": bool(settings.kafka_bootstrap_servers), "reading": reading}
