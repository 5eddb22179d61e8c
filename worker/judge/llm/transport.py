"""An httpx transport on aiohttp's pool of connections.

httpx's own pool takes time quadratic in the requests in flight. A general bridge between the two
spends a quarter of each request on converting the same headers and options anew.
"""

from collections.abc import AsyncIterator
from functools import lru_cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from multidict import CIMultiDict

_READ_HEADERS = (b"retry-after", b"retry-after-ms", b"content-encoding")


class Transport(httpx.AsyncBaseTransport):
    """For one server. It has no deadline and no bound on requests: the backend holds those."""

    def __init__(self, base_url: str) -> None:
        self._proxy = _proxy_for(httpx.URL(base_url))
        tls = httpx.create_ssl_context()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=30, ssl=tls),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            auto_decompress=False,
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """The response has only the headers that are ever read."""
        response = await self._session.request(
            request.method,
            str(request.url),
            headers=_converted(*request.headers.raw),
            data=aiohttp.BytesPayload(request.read()),
            allow_redirects=False,
            proxy=self._proxy,
        )
        headers = [pair for pair in response.raw_headers if pair[0].lower() in _READ_HEADERS]
        return httpx.Response(response.status, headers=headers or None, stream=_Body(response))

    async def aclose(self) -> None:
        await self._session.close()


class _Body(httpx.AsyncByteStream):
    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._response = response

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._response.content.iter_any()

    async def aclose(self) -> None:
        self._response.release()


@lru_cache
def _converted(*headers: tuple[bytes, bytes]) -> CIMultiDict[str]:
    return CIMultiDict((name.decode(), value.decode()) for name, value in headers)


def _proxy_for(url: httpx.URL) -> str | None:
    """From the environment, once. aiohttp would look it up in a thread for each request."""
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    return address if "://" in address else f"http://{address}"
