"""The worker's HTTP requests and nothing else. Prints the CPU seconds that an answer's take.

python -m benchmarks.bare ANSWERS

The bodies are made beforehand and no reply is parsed. They go the worker's own way to the server,
with as many in flight.
"""

import asyncio
import sys
import time

import httpx
import uvloop

from benchmarks.llm_server import completion
from benchmarks.traffic import answer
from worker.cli.process import spare_the_collector
from worker.events.answer import AnswerEvent
from worker.judge.llm.backend import Backend
from worker.judge.llm.judge import LlmJudge
from worker.judge.llm.wire import exchange, transport_to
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


async def main(answers: int) -> None:
    settings = load_settings()
    bodies = await _bodies(settings, answers)
    url = httpx.URL(f"{settings.llm_base_url}/chat/completions")
    headers = httpx.Headers({"content-type": "application/json", "user-agent": "maxshapley"})
    spare_the_collector()

    async def send_all(some: list[bytes]) -> None:
        async def send() -> None:
            for body in waiting:
                request = httpx.Request("POST", url, headers=headers, content=body)
                await exchange(transport, request, settings.llm_timeout_s)

        waiting = iter(some)
        await asyncio.gather(*(send() for _ in range(settings.llm_max_concurrency)))

    async with transport_to(str(url)) as transport:
        await send_all(bodies[: settings.llm_max_concurrency])  # opens the connections
        started_at = time.process_time()
        await send_all(bodies)
        print((time.process_time() - started_at) / answers)


if __name__ == "__main__":
    uvloop.run(main(int(sys.argv[1])))
