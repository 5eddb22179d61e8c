"""Signing in, by a token or a one-time link, and signing out."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from worker.access import Caller, authenticate
from worker.console import sessions
from worker.console.formats import ROOT, address
from worker.console.forms import COOKIE, csrf_token, read_form
from worker.console.pages import render
from worker.console.sessions import Use
from worker.console.visits import READERS, Reader

router = APIRouter()


@router.get("/login")
async def login_form(
    request: Request, wanted: Annotated[str, Query(alias="next")] = ""
) -> Response:
    return _form(request, wanted)


@router.post("/login")
async def login(request: Request) -> Response:
    form = await read_form(request)
    wanted = form.get("next", "")
    caller = await authenticate(request.app.state.services.database, form.get("token", "").strip())
    if caller is None:
        return _form(request, wanted, 401, "This token is not known, or has been revoked.")
    return await _admit(request, caller, wanted)


@router.get("/enter")
async def enter(request: Request, code: str = "") -> Response:
    database = request.app.state.services.database
    if caller := await sessions.end(database, code, Use.LINK):
        return await _admit(request, caller, "")
    if await sessions.caller_of(database, request.cookies.get(COOKIE, "")):
        return RedirectResponse(address(), 303)
    return _form(request, "", 401, "This link has been used, or has expired.")


@router.post("/logout")
async def logout(request: Request, visit: Reader) -> Response:
    await read_form(request)
    await sessions.end(visit.services.database, request.cookies[COOKIE], Use.COOKIE)
    response = RedirectResponse(address("login"), 303)
    response.delete_cookie(COOKIE, ROOT)
    return response


async def _admit(request: Request, caller: Caller, wanted: str) -> Response:
    if caller.role not in READERS:
        return _form(request, wanted, 403, "This token only sends answers. It has no console.")
    database = request.app.state.services.database
    # Always a new secret: somebody else may know the one that the browser came with.
    await sessions.end(database, request.cookies.get(COOKIE, ""), Use.COOKIE)
    secret = await sessions.begin(database, caller.token_id, Use.COOKIE)
    onward = RedirectResponse(wanted if wanted.startswith(address()) else address(), 303)
    return _with_cookie(onward, request, secret)


def _form(request: Request, wanted: str, status: int = 200, fault: str = "") -> Response:
    # Before the login the cookie opens nothing, and only ties this form to this browser.
    secret = request.cookies.get(COOKIE) or sessions.new_secret()
    page = render("login", status, csrf=csrf_token(secret), wanted=wanted, fault=fault)
    return page if request.cookies.get(COOKIE) else _with_cookie(page, request, secret)


def _with_cookie(response: Response, request: Request, secret: str) -> Response:
    # A forged header can only make the sender's own cookie stricter.
    forwarded = request.headers.get("x-forwarded-proto", "")
    secure = request.url.scheme == "https" or forwarded.startswith("https")
    response.set_cookie(COOKIE, secret, path=ROOT, secure=secure, httponly=True, samesite="lax")
    return response
