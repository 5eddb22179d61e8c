"""One HTTP exchange with the LLM server, bounded in time and in size."""

import asyncio
from typing import cast

import aiohttp
import httpx
from aiohttp.http import HttpProcessingError

from worker.errors import Halt, Retry
from worker.judge.llm.faults import Unusable, connection_fault

_MAX_REPLY_BYTES = 2**20
_ENCODING, _PLAIN = "content-encoding", "identity"
HEADERS = {
    "content-type": "application/json",
    "accept-encoding": _PLAIN,
    "user-agent": "maxshapley",
}


def request_of(url: httpx.URL, headers: httpx.Headers, content: bytes) -> httpx.Request:
    # As a stream, httpx leaves the host and the length to the transport.
    return httpx.Request("POST", url, headers=headers, stream=httpx.ByteStream(content))


async def exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, timeout_s: float
) -> tuple[httpx.Response, bytes]:
    body = b""
    try:
        # httpx's timeouts are for each read, and a trickle never meets them.
        async with asyncio.timeout(timeout_s):
            response = await transport.handle_async_request(request)
            stream = cast(httpx.AsyncByteStream, response.stream)
            try:
                if response.headers.raw and _is_compressed(response):
                    raise Halt("the LLM server compresses its replies, though asked not to")
                async for chunk in stream:
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        if response.is_success:
                            raise Unusable("the reply is over 1 MiB")
                        break  # an error's status says whose fault it is
            finally:
                await stream.aclose()
    except TimeoutError:
        raise Retry(f"the LLM server took more than {timeout_s:g} s") from None
    except (httpx.RequestError, aiohttp.ClientError, HttpProcessingError) as error:
        raise connection_fault(error.__cause__ or error, request.url.host) from None
    return response, body


def _is_compressed(response: httpx.Response) -> bool:
    """An error's status says enough, so its body need not be read."""
    return response.is_success and response.headers.get(_ENCODING, _PLAIN) != _PLAIN
