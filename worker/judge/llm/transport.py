"""An httpx transport on aiohttp's connections and its reply parser.

httpx's own pool takes time quadratic in the requests in flight. aiohttp's session builds the same
head anew for each request, and before Python 3.12 it sends in a later turn of the event loop, so
that requests leave in bunches and their replies return in bunches.
"""

from collections.abc import AsyncIterator
from functools import cached_property, lru_cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
import yarl
from aiohttp.connector import Connection

_READ_HEADERS = (b"retry-after", b"retry-after-ms", b"content-encoding")
_NO_DEADLINE = aiohttp.ClientTimeout()
# A reply that only says that the real one will follow.
_INTERIM = frozenset(range(100, 200)) - {101}


class Transport(httpx.AsyncBaseTransport):
    """It has no deadline and no bound on requests: the backend holds those."""

    def __init__(self) -> None:
        tls = httpx.create_ssl_context()
        self._pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=30, ssl=tls)
        self._route = lru_cache(_Route)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """The response has only the headers that are ever read."""
        route = self._route(request.method, str(request.url), *request.headers.raw)
        connection = await self._pool.connect(route.request, [], _NO_DEADLINE)
        try:
            replies, socket = connection.protocol, connection.transport
            # What a server said unasked, while the connection lay idle, is no reply to this.
            if replies is None or replies.should_close or socket is None or socket.is_closing():
                raise aiohttp.ServerDisconnectedError
            replies.set_response_params(read_until_eof=True, auto_decompress=False)
            content = request.read()
            socket.write(b"%b%d\r\n\r\n%b" % (route.head, len(content), content))
            reply, body = await replies.read()
            while reply.code in _INTERIM:
                reply, body = await replies.read()
        except BaseException:
            # Its reply may yet come, and would be taken for the next request's.
            connection.close()
            raise
        headers = [pair for pair in reply.raw_headers if pair[0].lower() in _READ_HEADERS]
        return httpx.Response(reply.code, headers=headers or None, stream=_Body(body, connection))

    async def aclose(self) -> None:
        await self._pool.close()


class _Route:
    """What requests with the same address and headers share."""

    def __init__(self, method: str, url: str, *headers: tuple[bytes, bytes]) -> None:
        self.request = aiohttp.ClientRequest(
            method,
            yarl.URL(url, encoded=True),
            headers=[(name.decode(), value.decode()) for name, value in headers],
            proxy=_proxy_for(httpx.URL(url)),
        )

    @cached_property
    def head(self) -> bytes:
        """Up to the body's length. Not before the first connection, which adds a proxy's login."""
        request = self.request
        is_relayed = request.proxy and not request.is_ssl()
        target = request.url if is_relayed else request.url.raw_path_qs
        request.headers.popall("content-length", None)
        fields = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        return f"{request.method} {target} HTTP/1.1\r\n{fields}content-length: ".encode()


class _Body(httpx.AsyncByteStream):
    def __init__(self, body: aiohttp.StreamReader, connection: Connection) -> None:
        self._body = body
        self._connection = connection

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._body.iter_any()

    async def aclose(self) -> None:
        """The pool keeps the connection only if all of the reply has come."""
        self._connection.release()


def _proxy_for(url: httpx.URL) -> yarl.URL | None:
    """From the environment, once. aiohttp would look it up in a thread for each request."""
    proxies = getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or proxy_bypass(url.netloc.decode()):
        return None
    return yarl.URL(address if "://" in address else f"http://{address}")
