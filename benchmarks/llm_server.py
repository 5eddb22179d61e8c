"""An LLM stub that takes little of the CPU which it shares with what is measured.

python -m benchmarks.llm_server DELAY_S [REQUESTS_A_SECOND_FOR_EACH_KEY]

It prints its URL. Its key points are the answer's sentences, and it grades by what a source quotes.
"""

import asyncio
import gc
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httptools
import orjson
import uvloop

ROUND_TRIP_S = 0.2
_BURST_S = 2


class _Connection(asyncio.Protocol):
    def __init__(self, delay_s: float, rate: float, paid_off_at: dict[bytes, float]) -> None:
        self._delay_s, self._rate, self._paid_off_at = delay_s, rate, paid_off_at
        self._parser = httptools.HttpRequestParser(self)
        self._key = self._body = b""

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._parser.feed_data(data)

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"authorization":
            self._key = value

    def on_body(self, body: bytes) -> None:
        self._body += body

    def on_message_complete(self) -> None:
        body, self._body = self._body, b""
        if self._is_over_its_rate():
            self._send(b"429 Too Many Requests\r\nretry-after: 1", b"{}")
        else:
            asyncio.get_running_loop().call_later(
                self._delay_s, self._send, b"200 OK", completion(body)
            )

    def _is_over_its_rate(self) -> bool:
        if not self._rate:
            return False
        now = time.monotonic()
        if (start := max(self._paid_off_at[self._key], now - _BURST_S)) > now:
            return True
        self._paid_off_at[self._key] = start + 1 / self._rate
        return False

    def _send(self, status: bytes, body: bytes) -> None:
        if not self._transport.is_closing():
            head = b"HTTP/1.1 %b\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"
            self._transport.write(head % (status, len(body)) + body)


def completion(request: bytes) -> bytes:
    data = orjson.loads(request)["messages"][-1]["content"]
    first, *rest = (
        orjson.loads(line[line.index('"') :]) for line in data.split("\n") if line != "Claims:"
    )
    reply: dict[str, object]
    if data.startswith("Query:"):
        texts = [f"{text.strip()}." for text in rest[0].split(".") if text.strip()]
        reply = {"key_points": [{"text": text, "weight": 1 + len(text) % 5} for text in texts]}
    else:
        reply = {
            str(n): 4 if claim in first else 2 * (claim[: len(claim) // 2] in first)
            for n, claim in enumerate(rest, 1)
        }
    content = orjson.dumps(reply).decode()
    choice = {"index": 0, "message": {"role": "assistant", "content": content}}
    usage = {"prompt_tokens": len(data) // 4, "completion_tokens": len(content) // 4}
    return orjson.dumps({"choices": [choice | {"finish_reason": "stop"}], "usage": usage})


@asynccontextmanager
async def llm_server(delay_s: float = ROUND_TRIP_S, rate: float = 0) -> AsyncIterator[str]:
    """Its base URL."""
    command = (sys.executable, __file__, str(delay_s), str(rate))
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        assert process.stdout
        yield (await process.stdout.readline()).decode().strip()
    finally:
        process.terminate()
        await process.wait()


async def _serve(delay_s: float, rate: float = 0) -> None:
    paid_off_at: dict[bytes, float] = defaultdict(float)
    server = await asyncio.get_running_loop().create_server(
        lambda: _Connection(delay_s, rate, paid_off_at), "127.0.0.1", 0, backlog=4096
    )
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    gc.disable()  # its pauses would be counted against the worker
    uvloop.run(_serve(*map(float, sys.argv[1:])))
