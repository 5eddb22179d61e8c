"""An httpx transport on aiohttp's connections and its reply parser.

httpx's own pool takes time quadratic in the requests in flight. aiohttp's session builds the same
head anew for each request, and before Python 3.12 it sends in a later turn of the event loop, so
that requests leave in bunches and their replies return in bunches.
"""

from collections.abc import AsyncIterator
from functools import cached_property, lru_cache
from typing import cast

import aiohttp
import httpx
import yarl
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import RawResponseMessage

from worker.errors import Halt
from worker.judge.llm.proxies import proxy_for

_READ_HEADERS = (b"retry-after", b"retry-after-ms", b"content-encoding")
_NO_DEADLINE = aiohttp.ClientTimeout()
# A reply that only says that the real one will follow.
_INTERIM = frozenset(range(100, 200)) - {101}


class Transport(httpx.AsyncBaseTransport):
    """It has no deadline and no bound on requests: the backend holds those."""

    def __init__(self) -> None:
        try:
            tls = httpx.create_ssl_context()
        except OSError as error:
            raise Halt(f"cannot read the authorities in SSL_CERT_FILE: {error}") from None
        self._pool = aiohttp.TCPConnector(limit=0, keepalive_timeout=30, ssl=tls)
        self._route = lru_cache(_Route)

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """The response has only the headers that are ever read."""
        route = self._route(request.method, str(request.url), *request.headers.raw)
        connection = await self._pool.connect(route.request, [], _NO_DEADLINE)
        replies, socket = connection.protocol, connection.transport
        try:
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
            if replies is not None:
                replies.abort()  # or it would stay open until a deaf server has read the request
            connection.close()
            raise
        headers = [pair for pair in reply.raw_headers if pair[0].lower() in _READ_HEADERS]
        stream = _Body(reply, body, connection)
        return httpx.Response(reply.code, headers=headers or None, stream=stream)

    async def aclose(self) -> None:
        await self._pool.close()


class _Route:
    """What requests with the same address and headers share."""

    def __init__(self, method: str, url: str, *headers: tuple[bytes, bytes]) -> None:
        self.request = aiohttp.ClientRequest(
            method,
            yarl.URL(url, encoded=True),
            headers=[(name.decode(), value.decode()) for name, value in headers],
            proxy=proxy_for(httpx.URL(url)),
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
    def __init__(
        self, reply: RawResponseMessage, body: aiohttp.StreamReader, connection: Connection
    ) -> None:
        self._reply = reply
        self._body = body
        self._connection = connection

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while chunk := await self._body.readany():
            yield chunk
        # A body of no stated length ends with its connection. The parser takes a reset for that.
        fault = cast(ResponseHandler, self._connection.protocol).exception()
        if isinstance(fault, aiohttp.ClientOSError) and not self._has_length():
            raise fault

    def _has_length(self) -> bool:
        return self._reply.chunked or "content-length" in self._reply.headers

    async def aclose(self) -> None:
        """The pool keeps the connection only if all of the reply has come."""
        self._connection.release()
