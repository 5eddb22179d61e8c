"""How fast a real `maxshapley serve` attributes, and how fast it answers audits.

python -m benchmarks.serving [--home LEDGER] [--only attributions | audit]

Attributions are posted to a ledger that is thrown away. The one at `--home` is only read, apart
from a token that is revoked at the end; `benchmarks.large_ledger` makes one.
"""

import argparse
import asyncio
import gc
import os
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote

import aiohttp
import numpy as np
import uvloop

from benchmarks.large_ledger import MONTH
from tests.support.llm_stub import LlmStub
from worker.access import Role, create_token, revoke_token, token_id_of
from worker.console import login_link
from worker.embedded.kafka import Kafka, free_ports
from worker.months import month_text
from worker.settings import PREFIX, Settings
from worker.storage import open_database

_PER_SECOND, _WARM_UP, _SOURCES = 50, 50, 6
_ROUND_TRIP_S = 0.1
_PROVIDERS = ("p0", "p100")
_AUDIT_TARGET_MS = 200


@asynccontextmanager
async def server(home: Path, llm: LlmStub, kafka: str = "") -> AsyncIterator[aiohttp.ClientSession]:
    """A client that is an operator, to the API and to the console."""
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    own = {"HOME": str(home), "LLM_BASE_URL": llm.url, "LLM_MODEL": "stub", "LOG_LEVEL": "error"}
    own["KAFKA_BOOTSTRAP_SERVERS"] = kafka
    environment = {k: v for k, v in os.environ.items() if not k.startswith(PREFIX)}
    environment |= {PREFIX + name: value for name, value in own.items()}
    async with open_database(Settings().made_private(home, None)) as database:
        token = await create_token(database, Role.OPERATOR, label="benchmark")
        command = (sys.executable, "-m", "worker", "serve", "--port", str(port))
        process = await asyncio.create_subprocess_exec(*command, env=environment, cwd=home)
        try:
            async with aiohttp.ClientSession(
                url,
                headers={"authorization": f"Bearer {token}"},
                cookie_jar=aiohttp.CookieJar(unsafe=True),
                raise_for_status=True,
            ) as client:
                while not await _is_ready(client):
                    if process.returncode is not None:
                        sys.exit("the server did not start")
                    await asyncio.sleep(0.1)
                await timed(
                    client, await login_link(database, await token_id_of(database, token), "")
                )
                yield client
        finally:
            if process.returncode is None:
                process.terminate()
            await process.wait()
            async with database.transaction() as connection:
                await revoke_token(connection, token)


async def _is_ready(client: aiohttp.ClientSession) -> bool:
    try:
        return bool((await read(client, "/healthz"))["judge"] != "opening")
    except aiohttp.ClientConnectionError:
        return False


async def read(client: aiohttp.ClientSession, path: str) -> Any:
    async with client.get(path) as response:
        return await response.json()


async def timed(client: aiohttp.ClientSession, path: str) -> float:
    started_at = time.monotonic()
    async with client.get(path) as response:
        await response.read()
        if response.history and response.url.path.endswith("/login"):
            sys.exit(f"{path} asked for a login")
    return 1000 * (time.monotonic() - started_at)


def answer(number: int) -> dict[str, Any]:
    points = [f"Fact {point} of answer {number} holds." for point in range(3)]
    sources = [
        {"url": f"https://p{at}.example/{number}", "text": f"Page {at} says so. {points[at % 3]}"}
        for at in range(_SOURCES)
    ]
    revenue = {"amount": "0.004", "currency": "USD"}
    text = {"query": "Why?", "answer": " ".join(points)}
    return {"id": f"b-{number}", **text, "revenue": revenue, "sources": sources}


async def attributions(llm: LlmStub, seconds: int, publishes: bool) -> None:
    """On a fixed schedule, and timed from it, so that a slow reply hides no later one."""
    llm.delay_s = _ROUND_TRIP_S

    async def added_ms(number: int, due: float) -> float:
        await asyncio.sleep(due - time.monotonic())
        async with client.post("/v1/attributions", json=answer(number)) as response:
            await response.read()
        return 1000 * (time.monotonic() - due - 2 * _ROUND_TRIP_S)

    with tempfile.TemporaryDirectory() as home:
        async with (
            Kafka(Path(home, "kafka")) if publishes else nullcontext() as kafka,
            server(Path(home), llm, kafka.address() if kafka else "") as client,
        ):
            start, count = time.monotonic() + 0.5, _WARM_UP + _PER_SECOND * seconds
            times = await asyncio.gather(
                *(added_ms(number, start + number / _PER_SECOND) for number in range(count))
            )
    median, p99 = np.percentile(times[_WARM_UP:], [50, 99])
    print(f"POST /v1/attributions, {_SOURCES} sources, {_PER_SECOND} a second for {seconds} s")
    print(f"  added to two round trips: median {median:.1f} ms (20), p99 {p99:.1f} ms (60)")


async def paths(client: aiohttp.ClientSession) -> list[str]:
    month = month_text(MONTH)
    found = ["/v1/usage", "/v1/parked", "/console/", "/console/parked", "/console/playground"]
    found += ["/console/providers", f"/console/answers?month={month}"]
    for provider in _PROVIDERS:
        own = f"/v1/providers/{provider}"
        lists = [f"{own}/answers?month={month}", f"{own}/earnings/urls?month={month}"]
        for first in lists:
            after = (await read(client, f"{first}&limit=1000"))["next"]
            found += [first, f"{first}&after={after}"] if after else [first]
        found += [f"{own}/earnings/{by}" for by in ("days", "months", "urls")]
        found += [f"{own}/answers?month={month}&kind=reversal", f"{own}/statements"]
        found += [f"{own}/statements/{month}?format={form}" for form in ("summary", "json")]
        answer_id = quote((await read(client, lists[0]))["items"][0]["answer_id"], safe="")
        found += [f"/v1/answers/{answer_id}", f"/console/answer?id={answer_id}"]
        found += [
            f"/console/{page}?name={provider}&month={month}" for page in ("provider", "answers")
        ]
    return found


async def audit(home: Path, llm: LlmStub, repeats: int) -> None:
    async with server(home, llm) as client:
        print(f"{'median':>8}{'p95':>8}  ms, of {repeats} requests in turn ({_AUDIT_TARGET_MS})")
        for path in await paths(client):
            await timed(client, path)
            times = [await timed(client, path) for _ in range(repeats)]
            median, p95 = np.percentile(times, [50, 95])
            over = "  OVER" * int(p95 > _AUDIT_TARGET_MS)
            print(f"{median:8.1f}{p95:8.1f}  {path[:80]}{over}", flush=True)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, help="the ledger to audit")
    parser.add_argument("--only", choices=["attributions", "audit"])
    parser.add_argument("--kafka", action="store_true", help="also publish each attribution")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--repeats", type=int, default=40)
    asked = parser.parse_args()
    if asked.only == "audit" and not asked.home:
        parser.error("the audit needs --home")
    with LlmStub() as llm:
        if asked.only != "audit":
            await attributions(llm, asked.seconds, asked.kafka)
        if asked.only != "attributions" and asked.home:
            await audit(asked.home.absolute(), llm, asked.repeats)


if __name__ == "__main__":
    # Pauses of the client and of the stub would be counted against the server.
    gc.disable()
    asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())
    asyncio.run(main())
