"""Every failure as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from worker.access import Role
from worker.errors import Conflict, Halt, Park, Refused, Retry
from worker.retry import report_passing

MEDIA_TYPE = "application/problem+json"
_FAULTS_NAMED = 3
_RETRY_AFTER = {"Retry-After": "5"}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause.")
    parked: int | None = Field(None, description="The number that the event is parked under.")


def problem(
    status: int, detail: str, headers: Mapping[str, str] | None = None, parked: int | None = None
) -> Response:
    # A cause may quote half a surrogate pair, which JSON in UTF-8 cannot hold.
    detail = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, parked=parked)
    headers = _RETRY_AFTER if status in (503, 504) else headers
    return Response(body.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def event_problem(fault: Park, parked: int | None = None) -> Response:
    return problem(409 if isinstance(fault, Conflict) else 422, str(fault), parked=parked)


def answer_with_problems(app: FastAPI) -> None:
    expected = (HTTPException, RequestValidationError, ClientDisconnect, Park, Refused, Retry, Halt)
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, _problem_of)


def documented() -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {
        "4XX": {"description": "The request is at fault.", "content": content},
        "5XX": {"description": "Something is down. Send the same again.", "content": content},
    }


async def _problem_of(request: Request, fault: Exception) -> Response:
    match fault:
        case HTTPException():
            return problem(fault.status_code, fault.detail, fault.headers)
        case RequestValidationError():
            causes = (
                f"{error['loc'][-1]}: {error['msg'].removeprefix('Value error, ')}"
                for error in fault.errors()[:_FAULTS_NAMED]
            )
            return problem(422, "; ".join(causes))
        case ClientDisconnect():
            return problem(400, "the body was cut short")
        case Park():
            return event_problem(fault)
        case Refused():
            return problem(422, str(fault))
        case Retry() | Halt():
            report_passing("http", str(fault))
            # The cause may name hosts and logins.
            caller = getattr(request.state, "caller", None)
            is_inside = caller and caller.role in (Role.OPERATOR, Role.INGEST)
            return problem(503, str(fault) if is_inside else "try again later")
    return problem(500, "a fault in the server; its log says where")
