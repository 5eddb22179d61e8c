"""The worker's HTTP requests and nothing else. Prints the CPU seconds that an answer's take.

python -m benchmarks.bare ANSWERS WAY

The bodies are made beforehand, no reply is parsed, and as many are in flight as in the worker.
WAY is `ours`, the worker's own transport, or `client`, an httpx client on httpx-aiohttp's.
"""

import asyncio
import sys
import time
from collections.abc import Iterator

import httpx
import uvloop
from httpx_aiohttp import HttpxAiohttpClient

from benchmarks.llm_server import completion
from benchmarks.traffic import answer
from worker.collector import spare_the_collector
from worker.events.answer import AnswerEvent
from worker.judge.llm.backend import Backend
from worker.judge.llm.judge import LlmJudge
from worker.judge.llm.transport import Transport
from worker.judge.llm.wire import HEADERS, exchange, request_of
from worker.settings import Settings, load_settings


async def _bodies(settings: Settings, answers: int) -> list[bytes]:
    bodies = []

    def note(request: httpx.Request) -> httpx.Response:
        bodies.append(request.content)
        return httpx.Response(200, content=completion(request.content))

    judge = LlmJudge(Backend(httpx.MockTransport(note), settings), settings)
    for number in range(answers):
        await judge.judge(AnswerEvent.model_validate(answer(number)))
    return bodies


async def main(answers: int, way: str) -> None:
    settings = load_settings()
    bodies = await _bodies(settings, answers)
    url, headers = httpx.URL(f"{settings.llm_base_url}/chat/completions"), httpx.Headers(HEADERS)
    spare_the_collector()

    async def send(waiting: Iterator[bytes]) -> None:
        for body in waiting:
            if way == "ours":
                await exchange(transport, request_of(url, headers, body), settings.llm_timeout_s)
            else:
                await client.post(url, headers=headers, content=body)

    async def send_all(some: list[bytes]) -> None:
        waiting = iter(some)
        await asyncio.gather(*(send(waiting) for _ in range(settings.llm_max_concurrency)))

    async with (
        Transport() as transport,
        HttpxAiohttpClient(limits=httpx.Limits(max_connections=None), timeout=None) as client,
    ):
        await send_all(bodies[: settings.llm_max_concurrency])  # opens the connections
        started_at = time.process_time()
        await send_all(bodies)
        print((time.process_time() - started_at) / answers)


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1]), sys.argv[2]))
