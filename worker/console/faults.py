"""A failure, as a page that says what to do."""

from http import HTTPStatus

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Scope

from worker.access import Role
from worker.console.headers import with_headers
from worker.console.pages import render
from worker.errors import Halt, Park, Refused, Retry
from worker.telemetry import log

EXPECTED = (HTTPException, RequestValidationError, Refused, Park, Retry, Halt)


async def fault_page(request: Request, fault: Exception) -> Response:
    visit = getattr(request.state, "visit", None)
    headers = None
    if isinstance(fault, HTTPException):
        status, why, headers = fault.status_code, fault.detail, fault.headers
    elif isinstance(fault, RequestValidationError):
        status, why = 400, "A part of this address is missing or wrong."
    elif isinstance(fault, Refused | Park):
        status, why = 400, sentence(fault)
    else:
        log.warning("console unavailable", cause=str(fault))
        # The cause may name hosts and settings.
        is_operator = visit and visit.caller.role is Role.OPERATOR
        status, why = 503, sentence(fault) if is_operator else "Please try again in a moment."
    page = _page(request, status, why)
    page.headers.update(headers or {})
    return page


def late_page(scope: Scope, cause: str) -> ASGIApp:
    """The deadline answers from outside the console, so the page brings its own headers."""
    return with_headers(_page(Request(scope), 504, sentence(cause)))


def _page(request: Request, status: int, why: str) -> Response:
    visit = getattr(request.state, "visit", None)
    show = visit.page if visit else render
    return show("fault", status, heading=HTTPStatus(status).phrase.capitalize(), why=why)


def sentence(fault: Exception | str) -> str:
    cause = str(fault)
    return f"{cause[:1].upper()}{cause[1:]}."
