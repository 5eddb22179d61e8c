"""The transport, against servers that are scripted byte by byte."""

import asyncio
import random
import re
import socket
import ssl
import struct
import traceback
from contextlib import AsyncExitStack, suppress

import httpx
import psutil
import pytest
import trustme

from worker.errors import Halt, Retry
from worker.judge.llm.proxies import proxy_for
from worker.judge.llm.transport import Transport
from worker.judge.llm.wire import HEADERS, exchange, request_of


def ok(body):
    return b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(body), body)


async def echo(body, writer):
    writer.write(ok(body))


class Server:
    def __init__(self, respond):
        self.respond = respond
        self.heads, self.writers = [], []
        self.tunnel_status = 200

    async def serve(self, reader, writer):
        self.writers.append(writer)
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                head = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
                self.heads.append(head)
                if head.startswith("connect"):
                    writer.write(b"HTTP/1.1 %d X\r\n\r\n" % self.tunnel_status)
                    if self.tunnel_status != 200:
                        break
                    await writer.start_tls(self.tunnel_tls)
                    continue
                [length] = re.findall(r"\ncontent-length: (\d+)\r", head)
                await self.respond(await reader.readexactly(int(length)), writer)
        writer.close()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """For 127.0.0.1, from an authority that the transport trusts."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    return context


@pytest.fixture
async def start():
    async def start(respond=echo, tls=None):
        server = Server(respond)
        listener = await asyncio.start_server(server.serve, "127.0.0.1", 0, ssl=tls)
        stack.callback(listener.close)
        server.address = f"127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        server.url = f"{'https' if tls else 'http'}://{server.address}/v1"
        return server

    async with AsyncExitStack() as stack:
        yield start


async def post(transport, url, body, timeout_s=30, **headers):
    request = request_of(httpx.URL(url), httpx.Headers(HEADERS | headers), body)
    return (await exchange(transport, request, timeout_s))[1]


async def test_each_request_has_its_own_address_headers_and_length(start):
    server = await start()
    async with Transport() as transport:
        for key, body in [("a", b""), ("b", "é".encode() * 400_000), ("a", b"\r\n\r\nGET /")]:
            assert await post(transport, f"{server.url}/é?v={key}%2F#x", body, key=key) == body
            assert server.heads[-1].startswith(f"post /v1/%c3%a9?v={key}%2f http/1.1\r\n")
            assert f"\nkey: {key}\r" in server.heads[-1]
            assert f"\nhost: {server.address}\r" in server.heads[-1]
    assert len(server.writers) == 1


FRAMINGS = {
    "length": ok(b"owls"),
    "chunks": b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
    b"1\r\no\r\n3\r\nwls\r\n0\r\n\r\n",
    "hints first": b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\n\r\n" + ok(b"owls"),
    "to the end": b"HTTP/1.0 200 OK\r\n\r\nowls",
}


@pytest.mark.parametrize("step", [1, 1000])
@pytest.mark.parametrize("reply", FRAMINGS.values(), ids=FRAMINGS)
async def test_a_reply_is_read_however_it_is_framed_and_divided(start, reply, step):
    async def respond(_, writer):
        for at in range(0, len(reply), step):
            writer.write(reply[at : at + step])
            await asyncio.sleep(0)
        if b"HTTP/1.0" in reply:
            writer.close()

    server = await start(respond)
    async with Transport() as transport:
        assert [await post(transport, server.url, b"?") for _ in range(2)] == [b"owls"] * 2


BROKEN = {
    "nothing": b"",
    "not HTTP": b"SSH-2.0-OpenSSH\r\n\r\n",
    "half a head": ok(b"owls")[:20],
    "half a body": ok(b"owls")[:-1],
    "half a chunk": FRAMINGS["chunks"][:-8],
}


@pytest.mark.parametrize("reply", BROKEN.values(), ids=BROKEN)
async def test_a_broken_reply_is_a_passing_fault(start, reply):
    async def respond(_, writer):
        writer.write(reply)
        writer.close()

    server = await start(respond)
    async with Transport() as transport:
        with pytest.raises(Retry, match="cannot reach"):
            await post(transport, server.url, b"?")
        server.respond = echo
        assert await post(transport, server.url, b"again") == b"again"


@pytest.mark.parametrize("framing", ["length", "chunks", "to the end"])
async def test_a_reset_spoils_only_a_reply_that_states_no_length(start, framing):
    async def respond(_, writer):
        writer.write(FRAMINGS[framing])
        await head_is_read.wait()
        at_once = struct.pack("ii", 1, 0)
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, at_once)
        writer.transport.abort()

    class Slow(Transport):
        async def handle_async_request(self, request):
            response = await super().handle_async_request(request)
            head_is_read.set()
            await asyncio.sleep(0.1)
            return response

    server, head_is_read = await start(respond), asyncio.Event()
    async with Slow() as transport:
        if framing == "to the end":
            with pytest.raises(Retry, match="cannot reach"):
                await post(transport, server.url, b"?")
        else:
            assert await post(transport, server.url, b"?") == b"owls"


async def test_a_request_that_is_never_read_does_not_keep_its_socket():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url, process = f"http://127.0.0.1:{deaf.getsockname()[1]}", psutil.Process()
        async with Transport() as transport:
            with pytest.raises(Retry, match="took more than"):
                await post(transport, url, bytes(2**25), timeout_s=0.3)
            await asyncio.sleep(0)
            assert deaf.getsockname() not in [each.raddr for each in process.net_connections()]


async def test_what_a_server_says_unasked_is_not_the_next_reply(start):
    server = await start()
    async with Transport() as transport:
        await post(transport, server.url, b"first")
        server.writers[0].write(ok(b"first"))
        await asyncio.sleep(0.1)
        with suppress(Retry):
            assert await post(transport, server.url, b"second") == b"second"
        assert await post(transport, server.url, b"third") == b"third"


@pytest.mark.parametrize("seed", range(3))
async def test_no_request_gets_the_reply_to_one_that_was_given_up(start, seed):
    draw = random.Random(seed)

    async def slowly(body, writer):
        reply = ok(body)
        for part in (reply[: (cut := draw.choice([0, 9, len(reply) - 1]))], reply[cut:]):
            writer.write(part)
            await asyncio.sleep(draw.choice([0, 0.02]))

    async def ask(asker):
        for number in range(20):
            body = f"{asker} {number}".encode()
            try:
                replies[body] = await post(transport, server.url, body, draw.choice([0.01, 30]))
            except Retry as fault:
                causes.add(str(fault))

    server, replies, causes = await start(slowly), {}, set()
    async with Transport() as transport:
        await asyncio.gather(*map(ask, range(10)))
    assert list(replies.values()) == list(replies) != []
    assert causes == {"the LLM server took more than 0.01 s"}


async def test_a_certificate_must_be_trusted(start, tls, monkeypatch, tmp_path):
    server = await start(tls=tls)
    async with Transport() as transport:
        assert await post(transport, server.url, b"owls") == b"owls"
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    async with Transport() as transport:
        with pytest.raises(Halt, match="no TLS"):
            await post(transport, server.url, b"owls")


async def test_a_missing_file_of_authorities_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    with pytest.raises(Halt, match="SSL_CERT_FILE"):
        Transport()


@pytest.mark.parametrize(
    "form",
    ["socks5://{}", "u:SECRET/x@{}", "u:SECRET#x@{}", "u:1/SECRET@{}", "u:SECRET€@{}", "http://"],
)
async def test_a_proxy_that_cannot_be_used_is_the_operators_fault(start, monkeypatch, form):
    server = await start()
    monkeypatch.setenv("ALL_PROXY", form.format(server.address))
    async with Transport() as transport:
        with pytest.raises(Halt, match="ALL_PROXY must be") as raised:
            await post(transport, server.url, b"?")
    assert "SECRET" not in "".join(traceback.format_exception(raised.value))
    assert not server.writers


@pytest.mark.parametrize(("status", "fault"), [(407, Halt), (403, Halt), (503, Retry)])
async def test_a_tunnel_that_is_refused_gives_the_status(start, monkeypatch, status, fault):
    proxy = await start()
    proxy.tunnel_status = status
    monkeypatch.setenv("HTTPS_PROXY", proxy.address)
    async with Transport() as transport:
        with pytest.raises(fault, match=f"the proxy answered HTTP {status}"):
            await post(transport, f"https://{proxy.address}", b"?")


@pytest.mark.parametrize("exempt", ["::1", "[::1]", "[::1]:8000", "*"])
def test_an_ipv6_address_can_be_exempt_from_the_proxy(monkeypatch, exempt):
    url = httpx.URL("http://[::1]:8000/v1")
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:3128/")
    assert proxy_for(url).port == 3128
    monkeypatch.setenv("NO_PROXY", exempt)
    assert proxy_for(url) is None


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxys_login_goes_to_the_proxy_alone(start, tls, monkeypatch, scheme):
    proxy, server = await start(), await start()
    proxy.tunnel_tls = tls
    monkeypatch.setenv("ALL_PROXY", f"me:pw@{proxy.address}")
    url = f"{scheme}://{server.address}/v1"
    async with Transport() as transport:
        for body in (b"one", b"two"):
            assert await post(transport, f"{url}#x", body, key="secret") == body
    seen = [
        (head.partition(" http/")[0], "\nproxy-authorization: basic" in head, "secret" in head)
        for head in proxy.heads
    ]
    relayed = [(f"post {url}", True, True)] * 2
    tunnelled = [(f"connect {server.address}", True, False), *[("post /v1", False, True)] * 2]
    assert (seen, server.heads) == (relayed if scheme == "http" else tunnelled, [])
