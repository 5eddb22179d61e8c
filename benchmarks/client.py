"""A real `maxshapley serve`, and a client that is an operator to its API and its console."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import aiohttp

from benchmarks.rig import Rig
from worker.access import Role, create_token, revoke_token, token_id_of
from worker.console import login_link
from worker.embedded.kafka import free_ports
from worker.storage import open_database

MONTH = "2026-01"


@asynccontextmanager
async def open_client(rig: Rig) -> AsyncIterator[aiohttp.ClientSession]:
    (port,) = free_ports(1)
    async with open_database(rig.settings) as database:
        token = await create_token(database, Role.OPERATOR, label="benchmark")
        try:
            with rig.running("worker", "serve", "--port", port) as process:
                async with aiohttp.ClientSession(
                    f"http://127.0.0.1:{port}",
                    headers={"authorization": f"Bearer {token}"},
                    cookie_jar=aiohttp.CookieJar(unsafe=True),
                    raise_for_status=True,
                ) as client:
                    while not await _is_ready(client):
                        if process.poll() is not None:
                            raise RuntimeError("the server did not start")
                        await asyncio.sleep(0.1)
                    link = await login_link(database, await token_id_of(database, token), "")
                    await timed(client, link)
                    yield client
        finally:
            async with database.transaction() as connection:
                await revoke_token(connection, token)


async def read(client: aiohttp.ClientSession, path: str) -> Any:
    async with client.get(path) as response:
        return await response.json()


async def timed(client: aiohttp.ClientSession, path: str, body: bytes | None = None) -> float:
    """Milliseconds to the last byte. With a body, it is a POST."""
    started_at = time.monotonic()
    async with client.request("POST" if body else "GET", path, data=body) as response:
        await response.read()
        if response.history and response.url.path.endswith("/login"):
            raise RuntimeError(f"{path} asked for a login")
    return 1000 * (time.monotonic() - started_at)


async def audit_paths(client: aiohttp.ClientSession, providers: list[str]) -> list[str]:
    """The audit queries and console pages that read a closed month, downloads aside."""
    found = ["/v1/usage", "/v1/parked", "/console/", "/console/parked", "/console/playground"]
    found += ["/console/providers", f"/console/answers?month={MONTH}"]
    for provider in providers:
        own = f"/v1/providers/{provider}"
        lists = [f"{own}/answers?month={MONTH}", f"{own}/earnings/urls?month={MONTH}"]
        for first in lists:
            after = (await read(client, f"{first}&limit=1000"))["next"]
            found += [first, f"{first}&after={after}"] if after else [first]
        found += [f"{own}/earnings/{by}" for by in ("days", "months", "urls")]
        found += [f"{own}/answers?month={MONTH}&kind=reversal", f"{own}/statements"]
        found += [f"{own}/statements/{MONTH}?format={form}" for form in ("summary", "json")]
        answer_id = quote((await read(client, lists[0]))["items"][0]["answer_id"], safe="")
        found += [f"/v1/answers/{answer_id}", f"/console/answer?id={answer_id}"]
        found += [
            f"/console/{page}?name={provider}&month={MONTH}" for page in ("provider", "answers")
        ]
    return found


async def _is_ready(client: aiohttp.ClientSession) -> bool:
    try:
        return bool((await read(client, "/healthz"))["judge"] != "opening")
    except aiohttp.ClientConnectionError:
        return False
