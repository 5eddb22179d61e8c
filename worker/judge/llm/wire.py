"""One HTTP exchange with the LLM server, bounded in time and in size."""

import asyncio
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from worker.errors import Retry
from worker.judge.llm.faults import Unusable, connection_fault

_MAX_REPLY_BYTES = 2**20


def transport_to(base_url: str) -> httpx.AsyncBaseTransport:
    """httpx's own pool takes time quadratic in the requests in flight; aiohttp's does not.

    It is used with no client, whose cookies, redirects and logs add a quarter to each request.
    """
    url, proxies = httpx.URL(base_url), getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    proxy = None
    if address and not proxy_bypass(url.netloc.decode()):
        proxy = httpx.Proxy(address if "://" in address else f"http://{address}")
    # The backend holds the one bound on requests.
    limits = httpx.Limits(max_connections=None, keepalive_expiry=30)
    return AiohttpTransport(limits=limits, proxy=proxy)


async def exchange(
    transport: httpx.AsyncBaseTransport, request: httpx.Request, timeout_s: float
) -> tuple[httpx.Response, bytes]:
    body = b""
    try:
        # httpx's timeouts are for each read, and a trickle never meets them.
        async with asyncio.timeout(timeout_s):
            response = await transport.handle_async_request(request)
            try:
                async for chunk in response.aiter_bytes():
                    body += chunk
                    if len(body) > _MAX_REPLY_BYTES:
                        raise Unusable("the reply is over 1 MiB")
            finally:
                await response.aclose()
    except TimeoutError:
        raise Retry(f"the LLM server took more than {timeout_s:g} s") from None
    except (httpx.RequestError, aiohttp.ClientError) as error:
        raise connection_fault(error.__cause__ or error, request.url.host) from None
    return response, body
