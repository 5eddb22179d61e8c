"""The web console: pages rendered on the server, under /console."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi.staticfiles import StaticFiles

from worker.console import (
    answers,
    faults,
    login,
    overview,
    parked,
    playground,
    providers,
    sessions,
    statements,
)
from worker.console.formats import ROOT, address
from worker.console.headers import with_headers
from worker.console.stream_status import StreamStatus
from worker.ledger.database import Database

_ROOMS = (login, overview, providers, statements, answers, parked, playground)


def mount(app: FastAPI) -> None:
    # An application of its own, so that its errors are pages and it stays out of OpenAPI.
    console = FastAPI(openapi_url=None)
    console.state = app.state
    console.state.stream_status = StreamStatus()
    console.add_middleware(with_headers)
    for kind in faults.EXPECTED:
        console.add_exception_handler(kind, faults.fault_page)
    for room in _ROOMS:
        console.include_router(room.router)
    console.mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app.mount(ROOT, console)
    for path in ("/", ROOT):
        app.add_api_route(path, _to_console, include_in_schema=False)


async def login_link(database: Database, token_id: int, base_url: str) -> str:
    """It signs one browser in, once. Its code is then worthless, and leaves the address bar."""
    code = await sessions.begin(database, token_id, sessions.Use.LINK)
    return base_url.rstrip("/") + address("enter", code=code)


async def _to_console() -> RedirectResponse:
    return RedirectResponse(address(), 303)
