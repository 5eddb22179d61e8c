"""A provider's statement and its evidence, as files."""

import asyncio
import hashlib
import re
from base64 import b64encode
from datetime import date
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from worker.api.evidence import evidence_file
from worker.console.visits import Name, Reader, no_such
from worker.errors import Refused
from worker.months import month_text, read_month
from worker.settlement.rendering import MEDIA_TYPES, render
from worker.settlement.statements import statement

router = APIRouter()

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
    if format != "html":
        saved_as = _saved_as(name, day, format)
        return Response(content, media_type=MEDIA_TYPES[format], headers=saved_as)
    # The page is also a file that stands alone, so it has a style of its own.
    style = b64encode(hashlib.sha256(_STYLE.findall(content)[0]).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{style}'; frame-ancestors 'none'"
    return HTMLResponse(content, headers={"Content-Security-Policy": policy})


@router.get("/evidence")
async def evidence(visit: Reader, name: Name, month: str, held: bool = False) -> Response:
    visit.require_sight_of(name)
    day = read_month(month)
    file = await evidence_file(visit.services, day, name, held)
    if file is None:
        raise no_such("statement of a closed month")
    file.headers.update(_saved_as(name, day, "evidence.jsonl"))
    return file


def _saved_as(name: str, month: date, ending: str) -> dict[str, str]:
    file = quote(f"{name}-{month_text(month)}.{ending}", safe="")
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{file}"}
