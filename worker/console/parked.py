"""Events that wait for an operator, and trying them again."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from worker.console.formats import address
from worker.console.forms import read_form
from worker.console.visits import Number, Operator, Staff, Visit, no_such
from worker.ledger.parking import Parked, delivery_of, find_parked
from worker.queries.parked import parked_page

router = APIRouter()

_LISTED = 50
_SHOWN_BYTES = 20_000


@router.get("/parked")
async def events(visit: Staff, resolved: bool = False, after: str = "") -> Response:
    async with visit.services.database.snapshot() as connection:
        page = await parked_page(connection, resolved, after, _LISTED)
    return visit.page("parked", page=page, resolved=resolved)


@router.get("/parked/event")
async def event(visit: Staff, number: Number, retried: bool = False) -> Response:
    found = await _found(visit, number)
    async with visit.services.database.snapshot() as connection:
        raw = (await delivery_of(connection, found)).raw[:_SHOWN_BYTES]
    return visit.page(
        "parked_event",
        event=found,
        content=raw.decode(errors="backslashreplace"),
        left_out=found.bytes - len(raw),
        retried=retried,
    )


@router.post("/parked/retry")
async def retry(request: Request, visit: Operator, number: Number) -> Response:
    await read_form(request)
    await visit.services.retry([await _found(visit, number)])
    return RedirectResponse(address("parked/event", number=number, retried="true"), 303)


async def _found(visit: Visit, number: int) -> Parked:
    async with visit.services.database.snapshot() as connection:
        found = await find_parked(connection, number)
    if found is None:
        raise no_such("parked event")
    return found
