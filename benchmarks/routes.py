"""The median time of each route and console page, on the ledger that the commands have left."""

from collections.abc import Iterable
from statistics import median
from typing import Any
from urllib.parse import urlencode

import aiohttp
import lxml.html
import orjson

from benchmarks.client import MONTH, audit_paths, open_client, read, timed
from benchmarks.commands import ANSWERS, PARKED, PROVIDER
from benchmarks.rig import Rig
from benchmarks.traffic import answer
from worker.console.game import MOST_SOURCES

_REPEATS = 9
_PLAYGROUND = "/console/playground"


async def route_times(rig: Rig, large: bool) -> dict[str, float]:
    times = {}
    events = (answer(number, large) for number in range(ANSWERS + PARKED, 1000))

    async def measure(name: str, requests: Iterable[tuple[str, bytes | None]]) -> None:
        taken = zip(range(_REPEATS), requests, strict=False)
        times[name] = median([await timed(client, *request) for _, request in taken])

    async with open_client(rig) as client:
        parked = [each["id"] for each in (await read(client, "/v1/parked"))["items"]]
        for path in await audit_paths(client, [PROVIDER]) + _other_paths(parked[0]):
            name = path.partition("large-" if large else "answer-")[0]
            await measure(f"GET {name}", [(path, None)] * _REPEATS)
        for path in ("/v1/attributions", "/v1/attributions?preview=true", "/v1/events"):
            await measure(f"POST {path}", ((path, orjson.dumps(event)) for event in events))

        csrf = (await _fields(client, _PLAYGROUND))["csrf"]
        waiting, form = iter(parked), _form({"csrf": csrf})
        for path in (
            "/v1/parked/{}/retry",
            "/v1/parked/{}/dismiss",
            "/console/parked/retry?number={}",
        ):
            await measure(f"POST {path}", ((path.format(number), form) for number in waiting))
        drafts = (_draft(event, csrf) for event in events)
        await measure(f"POST {_PLAYGROUND}", ((_PLAYGROUND, draft) for draft in drafts))
        played = _form(await _fields(client, _PLAYGROUND, next(drafts)))
        await measure(f"POST {_PLAYGROUND}/split", [(f"{_PLAYGROUND}/split", played)] * _REPEATS)
    return times


def _other_paths(parked: int) -> list[str]:
    own, chosen = f"/v1/providers/{PROVIDER}", f"name={PROVIDER}&month={MONTH}"
    return [
        *("/healthz", "/openapi.json", "/console/stream"),
        *(f"/v1/parked/{parked}", f"/console/parked/event?number={parked}"),
        *(f"{own}/telemetry?month={MONTH}", f"{own}/statements/{MONTH}/evidence"),
        *(f"/console/statement?{chosen}", f"/console/evidence?{chosen}"),
    ]


def _draft(event: dict[str, Any], csrf: str) -> bytes:
    sources = event["sources"][:MOST_SOURCES]
    typed = {"origin": [s["url"] for s in sources], "text": [s["text"] for s in sources]}
    return _form(typed | {"csrf": csrf, "query": event["query"], "answer": event["answer"]})


def _form(fields: dict[str, Any]) -> bytes:
    return urlencode(fields, doseq=True).encode()


async def _fields(
    client: aiohttp.ClientSession, path: str, body: bytes | None = None
) -> dict[str, str]:
    """What a browser would send from the page's forms."""
    async with client.request("POST" if body else "GET", path, data=body) as response:
        page = lxml.html.fromstring(await response.text())
    return {name: value for form in page.forms for name, value in form.form_values()}
