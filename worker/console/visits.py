"""Who is asking for a page, and whether their role may have it."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request
from fastapi.responses import HTMLResponse

from worker.access import Caller, Role
from worker.api.services import Services
from worker.console import sessions
from worker.console.formats import address
from worker.console.forms import COOKIE, csrf_token
from worker.console.pages import render
from worker.months import read_month

READERS = (Role.OPERATOR, Role.AUDITOR, Role.PROVIDER)


@dataclass(frozen=True, slots=True)
class Visit:
    caller: Caller
    services: Services
    csrf: str

    def page(self, template: str, status: int = 200, **values: object) -> HTMLResponse:
        return render(template, status, caller=self.caller, csrf=self.csrf, **values)

    def require_sight_of(self, provider: str) -> None:
        if not self.caller.may_see(provider):
            raise no_such("provider")


def no_such(thing: str) -> HTTPException:
    """The same for what is another's as for what does not exist."""
    return HTTPException(404, f"There is no such {thing}.")


def _visit_by(*roles: Role) -> Any:
    async def visit(request: Request) -> Visit:
        services, secret = request.app.state.services, request.cookies.get(COOKIE)
        if not secret or not (caller := await sessions.caller_of(services.database, secret)):
            wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
            login = address("login", next=wanted if request.method == "GET" else None)
            raise HTTPException(303, "Sign in first.", {"Location": login})
        request.state.visit = found = Visit(caller, services, csrf_token(secret))
        if caller.role not in roles:
            raise HTTPException(403, f"This is not open to the role “{caller.role}”.")
        return found

    return Depends(visit)


async def _month(month: str = "") -> date | None:
    return read_month(month) if month else None


Reader = Annotated[Visit, _visit_by(*READERS)]
Staff = Annotated[Visit, _visit_by(Role.OPERATOR, Role.AUDITOR)]
Operator = Annotated[Visit, _visit_by(Role.OPERATOR)]

# PostgreSQL's text holds no NUL.
Name = Annotated[str, Query(pattern=r"^[^\x00]*$")]
Number = Annotated[int, Query(ge=0, lt=2**63)]
Month = Annotated[date | None, Depends(_month)]
