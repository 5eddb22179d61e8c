"""Routes for answers, usage and parked events."""

from base64 import b64encode
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query, Response
from pydantic import BaseModel, Field

from worker.access import Caller
from worker.api.callers import OPERATORS, OVERSEERS, READERS, Served
from worker.api.listing import AS_CSV, Asked, Days, Paged, listed
from worker.api.services import Services
from worker.errors import Refused
from worker.ledger.parking import Parked, delivery_of, dismiss, find_parked
from worker.queries.answers import ShownAnswer, answer_for
from worker.queries.paging import Page
from worker.queries.parked import parked_page
from worker.queries.usage import DayUsage, usage_by_day
from worker.settlement.books import MAX_REASON_CHARS

router = APIRouter(prefix="/v1", tags=["audit"])

Number = Annotated[int, Path(ge=1, lt=2**53)]


class OfParked(Paged):
    all: bool = Field(False, description="Resolved ones too.")


class Why(Asked):
    reason: str | None = Field(
        None, max_length=MAX_REASON_CHARS, description="Kept with the event."
    )


class ParkedEvent(BaseModel):
    event: Parked
    raw_base64: str


@router.get("/answers/{answer_id:path}")
async def read_answer(
    answer_id: str, caller: Annotated[Caller, READERS], services: Served
) -> ShownAnswer:
    """Its scores, shares, passages, entries and corrections. Percent-encode the id."""
    async with services.database.snapshot() as connection:
        answer = await answer_for(connection, caller, answer_id)
    if answer is None:
        raise HTTPException(404, "no such answer is open to this token")
    return answer


@router.get("/usage", response_model=Page[DayUsage], responses=AS_CSV, dependencies=[OVERSEERS])
async def usage(asked: Annotated[Days, Query()], services: Served) -> Response:
    """The judge's requests, tokens and cost by day."""
    return await listed(
        services,
        asked,
        DayUsage,
        lambda db, *page: usage_by_day(db, services.settings, asked.since, asked.until, *page),
    )


@router.get("/parked", response_model=Page[Parked], responses=AS_CSV, dependencies=[OVERSEERS])
async def list_parked(asked: Annotated[OfParked, Query()], services: Served) -> Response:
    """The events that wait, the oldest first."""
    return await listed(
        services, asked, Parked, lambda db, *page: parked_page(db, asked.all, *page)
    )


@router.get("/parked/{number}", dependencies=[OVERSEERS])
async def read_parked(number: Number, services: Served) -> ParkedEvent:
    """With its exact bytes."""
    event = await _parked(services, number)
    async with services.database.snapshot() as connection:
        raw = (await delivery_of(connection, event)).raw
    return ParkedEvent(event=event, raw_base64=b64encode(raw).decode())


@router.post("/parked/{number}/retry", dependencies=[OPERATORS])
async def retry_parked(number: Number, services: Served) -> Parked:
    """Put it through the pipeline again, and return how it then stands."""
    await services.retry([await _parked(services, number)])
    return await _parked(services, number)


@router.post("/parked/{number}/dismiss", dependencies=[OPERATORS])
async def dismiss_parked(
    number: Number, asked: Annotated[Why, Query()], services: Served
) -> Parked:
    """Take it off the list without posting it. Its bytes are kept. Safe to repeat."""
    async with services.database.transaction() as connection:
        await dismiss(connection, number, asked.reason)
    event = await _parked(services, number)
    if event.state in ("posted", "retried"):
        raise Refused(f"parked event {number} has been {event.state}")
    return event


async def _parked(services: Services, number: int) -> Parked:
    async with services.database.snapshot() as connection:
        event = await find_parked(connection, number)
    if event is None:
        raise HTTPException(404, f"parked event {number} is not known")
    return event
