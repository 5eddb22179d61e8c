"""Lists of answers, and one answer with the working of its shares."""

import asyncio

from fastapi import APIRouter, Response

from worker.console.game import MOST_SOURCES
from worker.console.sheet import Sheet
from worker.console.visits import Month, Name, Reader, Visit, no_such
from worker.console.working import most_alone, workings
from worker.months import read_month
from worker.queries.answers import ShownAnswer, answer_for
from worker.queries.lines import Line, behind_line, statement_months
from worker.queries.overview import latest_answers

router = APIRouter()

_LISTED = 50


@router.get("/answers")
async def answers(
    visit: Reader, month: Month, name: Name = "", after: str = "", held: bool = False
) -> Response:
    """All that is behind a provider's month; with no provider, the latest answers."""
    name = name or visit.caller.provider or ""
    visit.require_sight_of(name)
    async with visit.services.database.snapshot() as connection:
        if not name:
            return visit.page("latest", latest=await latest_answers(connection, _LISTED))
        statements = await statement_months(connection, name)
        months = [read_month(line.month) for line in statements.items]
        month = month or max(months, default=None)
        page = month and await behind_line(connection, name, Line(month, held=held), after, _LISTED)
    return visit.page("postings", name=name, month=month, months=months, page=page, held=held)


@router.get("/answer")
async def answer(visit: Reader, id: Name) -> Response:
    async with visit.services.database.snapshot() as connection:
        shown = await answer_for(connection, visit.caller, id.strip())
    if shown is None:
        raise no_such("answer")
    # With hundreds of sources this takes long enough to hold up other requests.
    return await asyncio.to_thread(_explained, visit, shown)


def _explained(visit: Visit, shown: ShownAnswer) -> Response:
    sheet = Sheet.posted(shown)
    if visit.caller.provider:
        return visit.page("own_side", answer=shown, sheet=sheet, most=most_alone(sheet))
    can_play = shown.answer is not None and len(sheet.rows) <= MOST_SOURCES
    return visit.page(
        "answer", answer=shown, sheet=sheet, workings=workings(sheet), can_play=can_play
    )
