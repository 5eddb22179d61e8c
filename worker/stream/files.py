"""Events from a file: JSON Lines, or a `.json` file that holds one event or an array."""

import asyncio
import codecs
import json
import os
import re
import stat
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path

from worker.errors import Halt
from worker.events.headers import ID_FROM_CONTENT
from worker.events.payload import ONLY_JSON, frame_bytes
from worker.records import Delivery
from worker.telemetry import log

STANDARD_INPUT = Path("-")
# A line past both this and the limit on events is parked by its first part only.
KEPT_BYTES = 64 * 2**20
# A .json file has to be read whole.
MAX_DOCUMENT_BYTES = 256 * 2**20
_CHUNK_BYTES = 2**18
_AVRO_FILE = b"Obj\1"
# As `jq .` and editors write JSON, whatever the file is called.
_SPREAD_OVER_LINES = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\[{]\r?\n")
_EVENT_START = re.compile(r"[^\s,]")
# Schemas are numbered upwards from 1, so a number's first byte is 0.
_FRAMED_OBJECT = re.compile(rb"(?:\0\0.{3}|\x01.{16})\{", re.DOTALL)
_FINDS_ENDS = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)

_Line = tuple[int, bytes, int]


async def read_events(path: Path, max_event_bytes: int = KEPT_BYTES) -> AsyncIterator[Delivery]:
    """Each event's bytes, with its line. Blank lines are passed over; nothing is decoded yet."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    rest = _chunks(path)
    first = await anext(rest, b"")
    chunks = _chained(first, rest)
    if not first:
        log.warning("no events", file=name)
    if first.startswith(_AVRO_FILE):
        raise Halt(f"{name} is an Avro file. {ONLY_JSON}")
    if path.suffix.lower() == ".json" or _SPREAD_OVER_LINES.match(first):
        for number, raw in elements(await _document(chunks, name)):
            yield _delivery(raw, name, number)
        return
    kept_bytes = max(KEPT_BYTES, max_event_bytes + 1)
    async for number, line, size in _with_whole_frames(_lines(chunks, kept_bytes)):
        fault = None
        if size > kept_bytes:
            fault = (
                f"the event: {size:,} bytes is over the limit; the first {kept_bytes:,} are kept"
            )
        if raw := line.removeprefix(codecs.BOM_UTF8).strip():
            yield _delivery(raw, name, number, fault)


def _delivery(raw: bytes, name: str, line: int, fault: str | None = None) -> Delivery:
    return Delivery(raw, f"{name}, line {line}", datetime.now(UTC), fault, (ID_FROM_CONTENT,))


async def _chained(first: bytes, rest: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first
    async for chunk in rest:
        yield chunk


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    try:
        with nullcontext(sys.stdin) if path == STANDARD_INPUT else path.open("rb") as file:
            descriptor = file.fileno()
            mode = os.fstat(descriptor).st_mode
            may_block = stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) or file.isatty()
            while True:
                await (_readable(descriptor) if may_block else asyncio.sleep(0))
                if not (chunk := os.read(descriptor, _CHUNK_BYTES)):
                    return
                yield chunk
    except OSError as error:
        raise Halt(f"cannot read {path}: {error.strerror}") from None


async def _readable(descriptor: int) -> None:
    # Not in a thread: a read that waits on a pipe could not be interrupted there.
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


async def _lines(chunks: AsyncIterator[bytes], kept_bytes: int) -> AsyncIterator[_Line]:
    """Each line's number, its first `kept_bytes`, and its whole size."""
    number, line, size = 1, bytearray(), 0
    async for chunk in chunks:
        for index, piece in enumerate(chunk.split(b"\n")):
            if index:
                yield number, bytes(line), size
                number, line, size = number + 1, bytearray(), 0
            line += piece[: kept_bytes - len(line)]
            size += len(piece)
    yield number, bytes(line), size


async def _with_whole_frames(lines: AsyncIterator[_Line]) -> AsyncIterator[_Line]:
    """The schema's id in a Confluent frame may hold the byte that ends a line."""
    held: list[_Line] = []
    async for line in lines:
        if not held and not frame_bytes(line[1]):
            yield line
            continue
        held.append(line)
        joined = b"\n".join(raw for _, raw, _ in held)
        if len(joined) < frame_bytes(joined):
            continue
        if _FRAMED_OBJECT.match(joined):
            held = [(held[0][0], joined, sum(size + 1 for *_, size in held) - 1)]
        while held:
            yield held.pop(0)
    for line in held:
        yield line


async def _document(chunks: AsyncIterator[bytes], name: str) -> str:
    whole = bytearray()
    async for chunk in chunks:
        whole += chunk
        if len(whole) > MAX_DOCUMENT_BYTES:
            raise Halt(f"{name} is over {MAX_DOCUMENT_BYTES:,} bytes; save it as JSON Lines")
    # Bad bytes pass through unchanged, to fault only the event that holds them.
    return whole.decode("utf-8-sig", "surrogateescape").rstrip()


class _Uncounted(str):
    """json counts the lines before each error, which is quadratic in a file full of errors."""

    def count(self, *_: object) -> int:
        return 0


def elements(text: str) -> Iterator[tuple[int, bytes]]:
    """Each event's line and bytes."""
    end, stop, line, counted_to = 0, len(text), 1, 0
    uncounted = _Uncounted(text)
    if text.lstrip().startswith("["):
        end = text.index("[") + 1
        stop -= text.endswith("]")
    while (first := _EVENT_START.search(text, end, stop)) is not None:
        start = first.start()
        try:
            end = _FINDS_ENDS.raw_decode(uncounted, start)[1]
        except (ValueError, RecursionError):
            # Broken JSON reaches to the next line that opens an object at the same indent.
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            following = text.find(f"\n{indent}{{", start)
            end = stop if following < 0 else following
        line, counted_to = line + text.count("\n", counted_to, start), start
        yield line, text[start:end].rstrip(", \t\r\n").encode("utf-8", "surrogateescape")
