"""The API and the console, as one application."""

from functools import cache, partial
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI
from starlette.types import ASGIApp, Scope

from worker import console
from worker.api import intake, oversight, providers
from worker.api.callers import Served
from worker.api.deadline import Deadline
from worker.api.problems import answer_with_problems, documented, problem
from worker.api.services import Services
from worker.console.faults import late_page
from worker.console.formats import ROOT
from worker.events.answer import AnswerEvent
from worker.ledger.schema import require_current

_open = APIRouter(tags=["open"])


@_open.get("/healthz")
async def healthz(services: Served) -> dict[str, str]:
    """200 while the ledger answers. `judge` is `ready`, `opening` or `halted`."""
    async with services.database.transaction() as connection:
        await require_current(connection)
    return {"status": "ok", "judge": services.judge_state}


@_open.get("/openapi.json")
async def read_openapi() -> dict[str, Any]:
    """This document."""
    return openapi()


def create_app(services: Services) -> FastAPI:
    app = _api()
    app.state.services = services
    timeout_s = services.settings.http_timeout_s
    app.add_middleware(Deadline, timeout_s, partial(_late, timeout_s))
    answer_with_problems(app)
    console.mount(app)
    return app


def _late(timeout_s: float, scope: Scope) -> ASGIApp:
    detail = (
        f"not finished in {timeout_s:g} s: the judge, Kafka or the database is slow or"
        " down. It may have taken effect, and sending the same again is safe"
    )
    return late_page(scope, detail) if scope["path"].startswith(ROOT) else problem(504, detail)


@cache
def openapi() -> dict[str, Any]:
    document = _api().openapi()
    # Bodies go to the one decoder as bytes, so FastAPI has not seen their model.
    event = AnswerEvent.model_json_schema(ref_template="#/components/schemas/{model}")
    document["components"]["schemas"] |= event.pop("$defs") | {"AnswerEvent": event}
    return document


def _api() -> FastAPI:
    app = FastAPI(
        title="MaxShapley",
        version=version("maxshapley"),
        openapi_url=None,
        redirect_slashes=False,
        responses=documented(),
        generate_unique_id_function=lambda route: route.name,
    )
    for router in (intake.router, oversight.router, providers.router, _open):
        app.include_router(router)
    return app
