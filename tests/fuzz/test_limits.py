"""Input past a limit is refused in bounded memory."""

import json
import zlib
from contextlib import suppress

import pytest
from aiohttp import web

from tests.events.samples import decoded
from tests.fuzz.memory import MIB, on_linux, within_mib
from tests.support.events import event, model
from worker.errors import Failed, Halt, Park
from worker.judge import open_judge

pytestmark = on_linux

# With the rest of an event, just within the limit on bytes.
ROOM = 8 * MIB - 1000


def holding(field, text):
    return json.dumps(event(**{field: "HERE"})).replace('"HERE"', text).encode()


def repeated(item):
    return "[" + f"{item}," * (ROOM // (len(item) + 1) - 1) + f"{item}]"


def amount(text):
    return holding("revenue", f'{{"currency": "USD", "amount": {text}}}')


# What makes the event, and the MiB that refusing it may take.
EVENTS = {
    "bytes": (lambda: holding("query", f'"{"x" * 64 * MIB}"'), 8),
    "id": (lambda: holding("id", f'"{"x" * ROOM}"'), 64),
    "answer": (lambda: holding("answer", f'"{"x" * ROOM}"'), 64),
    "nested arrays": (lambda: holding("sources", "[" * ROOM), 160),
    "nested objects": (lambda: holding("sources", '{"a":' * (ROOM // 5)), 160),
    "digits": (lambda: amount("9" * ROOM), 160),
    "decimals": (lambda: amount("0." + "7" * ROOM), 160),
    "exponent": (lambda: amount("1e999999999"), 8),
    "quoted exponent": (lambda: amount('"1e999999999"'), 8),
    # These are parsed before they can be counted.
    "sources": (lambda: holding("sources", repeated("{}")), 400),
    "contexts": (lambda: b'{"user_input":"q","contexts":%b}' % repeated('"x"').encode(), 400),
}


@pytest.mark.parametrize(("make", "bound"), EVENTS.values(), ids=EVENTS)
def test_an_event_past_a_limit(make, bound):
    raw = make()
    with within_mib(bound), pytest.raises(Park):
        decoded(raw)


async def endless(asked, status=200):
    response = web.StreamResponse(status=status)
    await response.prepare(asked.request)
    with suppress(ConnectionError):
        while True:
            await response.write(b" " * 2**16)
    return response


def gigabyte_in_gzip():
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return web.Response(body=first + again * 1023, headers={"content-encoding": "gzip"})


REPLIES = {
    "endless": endless,
    "endless error": lambda asked: endless(asked, 400),
    "choices": lambda asked: web.Response(body=b'{"choices":[' + b"0," * 500_000 + b"0]}"),
    "nested body": lambda asked: web.Response(body=b'{"choices":' + b"[" * 10**6),
    "nested reply": lambda asked: asked.completion("[" * 10**6),
    "digits": lambda asked: asked.completion('{"key_points":' + "9" * 10**6 + "}"),
    "key points": lambda asked: asked.completion({"key_points": [{}] * 200_000}),
}


@pytest.mark.parametrize("reply", REPLIES.values(), ids=REPLIES)
async def test_a_reply_past_a_limit(llm, settings, reply):
    llm.script = lambda asked: reply(asked) if "Owls" in asked.data else None
    async with open_judge(settings()) as judge:
        with within_mib(128), pytest.raises(Failed, match="no usable reply"):
            await judge.judge(model())


async def test_a_compressed_reply_is_the_operators_fault_and_is_not_inflated(llm, settings):
    llm.script = lambda _: gigabyte_in_gzip()
    async with open_judge(settings()) as judge:
        with within_mib(128), pytest.raises(Halt, match="compresses its replies"):
            await judge.judge(model())
