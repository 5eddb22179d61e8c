"""Who is asking, and whether they may."""

from typing import Annotated, Any

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from worker.access import Caller, Role, authenticate
from worker.api.services import Services

_BEARER = HTTPBearer(auto_error=False, description="From `maxshapley tokens create`.")


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Served = Annotated[Services, Depends(_services)]


def _only(*roles: Role) -> Any:
    async def check(
        request: Request, bearer: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> Caller:
        database = (await _services(request)).database
        caller = await authenticate(database, bearer.credentials) if bearer else None
        if caller is None:
            cause = "the token is unknown or revoked" if bearer else "a bearer token is required"
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})
        if caller.role not in roles:
            raise HTTPException(403, f"this needs the role {' or '.join(roles)}")
        if "\0" in request.scope["path"]:
            raise HTTPException(404, "no id and no name holds a NUL")
        request.state.caller = caller
        return caller

    return Depends(check)


OPERATORS = _only(Role.OPERATOR)
SENDERS = _only(Role.OPERATOR, Role.INGEST)
OVERSEERS = _only(Role.OPERATOR, Role.AUDITOR)
READERS = _only(Role.OPERATOR, Role.AUDITOR, Role.PROVIDER)


async def _may_see(provider: str, caller: Annotated[Caller, READERS]) -> None:
    # The same whether or not the other exists.
    if not caller.may_see(provider):
        raise HTTPException(404, "no such provider is open to this token")


OWNERS = Depends(_may_see)
