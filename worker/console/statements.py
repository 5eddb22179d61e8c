"""A provider's statement and its evidence, as files."""

import asyncio
import hashlib
import re
from base64 import b64encode
from collections.abc import AsyncIterator
from datetime import date
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic_core import to_json

from worker.console.visits import Name, Reader, no_such
from worker.errors import Refused
from worker.ledger.database import Database
from worker.months import month_text, read_month
from worker.records import Account, Kind
from worker.settlement.evidence import Evidence
from worker.settlement.rendering import render
from worker.settlement.statements import month_summary, statement

router = APIRouter()

# A download holds a connection for as long as its reader takes, and pages need the others.
EVIDENCE_AT_ONCE = 2
_TYPES = {"json": "application/json", "csv": "text/csv"}
_STYLE = re.compile(rb"<style>(.*?)</style>", re.DOTALL)


@router.get("/statement")
async def download(
    visit: Reader,
    name: Name,
    month: str,
    format: Literal["html", "csv", "json"] = "html",
    held: bool = False,
) -> Response:
    visit.require_sight_of(name)
    day = read_month(month)
    async with visit.services.database.snapshot() as connection:
        try:
            whole = await statement(connection, day, name, held)
        except Refused:
            raise no_such("statement") from None
    content = await asyncio.to_thread(render, whole, format)
    if format in _TYPES:
        return Response(content, media_type=_TYPES[format], headers=_saved_as(name, day, format))
    # The page is also a file that stands alone, so it has a style of its own.
    style = b64encode(hashlib.sha256(_STYLE.findall(content)[0]).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{style}'; frame-ancestors 'none'"
    return HTMLResponse(content, headers={"Content-Security-Policy": policy})


@router.get("/evidence")
async def evidence(
    request: Request, visit: Reader, name: Name, month: str, held: bool = False
) -> Response:
    visit.require_sight_of(name)
    database, day = visit.services.database, read_month(month)
    async with database.snapshot() as connection:
        try:
            summary = await month_summary(connection, day, name, held)
        except Refused:
            raise no_such("statement") from None
    if not summary["closed"]:
        raise no_such("evidence until the month is closed")
    account = Account(Kind(summary["account_kind"]), name)
    lines = _lines(database, request.app.state.evidence_slots, day, account)
    headers = _saved_as(name, day, "evidence.jsonl")
    return StreamingResponse(lines, media_type="application/x-ndjson", headers=headers)


async def _lines(
    database: Database, slots: asyncio.Semaphore, month: date, account: Account
) -> AsyncIterator[bytes]:
    async with slots, database.snapshot() as connection:
        async for line in (await Evidence.of(connection, month)).lines(account):
            yield to_json(line) + b"\n"


def _saved_as(name: str, month: date, ending: str) -> dict[str, str]:
    file = quote(f"{name}-{month_text(month)}.{ending}", safe="")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{file}"}
