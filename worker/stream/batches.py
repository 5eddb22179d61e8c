"""Kafka's batches, read in bounded memory. One that cannot be read blocks nothing.

aiokafka inflates a batch whole, and a few kilobytes can hold gigabytes. It also raises on a header
whose name is not UTF-8. Either would end every worker that took the partition, for ever.
"""

import gzip
import io
import mmap
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

import cramjam
from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords

_LEAST_BATCH_BYTES = 32 * 2**20
# What is left of a partition's fetch once it has given this much is fetched again.
_FETCH_BYTES = 8 * 2**20
# Places in a batch's header.
_LENGTH, _MAGIC, _CODEC, _RECORDS = slice(8, 12), 16, 22, 61
_GZIP, _SNAPPY, _LZ4, _ZSTD = 1, 2, 3, 4
_XERIAL, _XERIAL_HEADER_BYTES = b"\x82SNAPPY\0", 16


class Unread(bytes):
    """The value of a record that stands for all from `first_offset` to itself."""

    first_offset: int
    cause: str


def guard_batches(max_event_bytes: int) -> None:
    """For every consumer of the process: aiokafka has no setting for this, and no hook."""
    # Its pages take memory only once they are written.
    scratch = mmap.mmap(-1, max(_LEAST_BATCH_BYTES, 2 * max_event_bytes))
    fetcher.MemoryRecords = partial(_Fetch, scratch)


class _Fetch:
    """One partition's part of a response."""

    def __init__(self, scratch: mmap.mmap, data: bytes) -> None:
        self._scratch = scratch
        self._batches = MemoryRecords(data)
        self._rest = memoryview(data)
        self._inflated_bytes = 0
        self.size_in_bytes = self._batches.size_in_bytes

    def has_next(self) -> bool:
        return self._inflated_bytes < _FETCH_BYTES and self._batches.has_next()

    def next_batch(self) -> Any:
        batch = self._batches.next_batch()
        end = _LENGTH.stop + int.from_bytes(self._rest[_LENGTH])
        raw, self._rest = self._rest[:end], self._rest[end:]
        if raw[_MAGIC] < 2:  # a format that brokers no longer take
            return batch
        size = _inflated_size(raw[_CODEC] & 7, raw[_RECORDS:], self._scratch)
        self._inflated_bytes += size
        if size < len(self._scratch):
            return _Batch(batch, raw, None)
        return _Batch(
            batch, raw, f"their batch does not inflate within {len(self._scratch):,} bytes"
        )


class _Batch:
    def __init__(self, batch: Any, raw: memoryview, fault: str | None) -> None:
        self._raw = raw
        self._batch = batch
        self._fault = fault

    def __getattr__(self, name: str) -> Any:
        return getattr(self._batch, name)

    def __next__(self) -> Any:
        return next(self._batch)

    def __iter__(self) -> Iterator[Any]:
        return self._unread(self._fault) if self._fault else self._records()

    def _records(self) -> Iterator[Any]:
        given = 0
        try:
            for record in self._batch:
                yield record
                given += 1
        except UnicodeDecodeError:
            # aiokafka's slower reader takes its bytes from an attribute that can be replaced.
            again: Any = iter(_DefaultRecordBatchPy(self._raw))
            again._buffer = _Lenient(again._buffer)
            yield from islice(again, given, None)

    def _unread(self, cause: str) -> Iterator[Any]:
        unread = Unread()
        unread.first_offset, unread.cause = self._batch.base_offset, cause
        blank = dict.fromkeys(["key", "timestamp", "timestamp_type", "checksum"])
        yield SimpleNamespace(offset=self._batch.next_offset - 1, value=unread, headers=(), **blank)


class _Lenient(bytearray):
    """Bytes whose slices decode, whatever they hold."""

    def __getitem__(self, at: Any) -> Any:
        part = super().__getitem__(at)
        return _Lenient(part) if isinstance(at, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


def _inflated_size(codec: int, payload: memoryview, scratch: mmap.mmap) -> int:
    """0 if it is not compressed. No less than the scratch's size if it does not fit."""
    try:
        if codec == _GZIP:
            return gzip.GzipFile(fileobj=io.BytesIO(payload)).seek(len(scratch))
        if codec == _SNAPPY:
            return sum(map(cramjam.snappy.decompress_raw_len, _snappy_blocks(payload)))
        if codec in (_LZ4, _ZSTD):
            module = cramjam.lz4 if codec == _LZ4 else cramjam.zstd
            return int(module.decompress_into(payload, scratch))
    except (cramjam.DecompressionError, OSError, EOFError, zlib.error):
        return len(scratch)
    return 0


def _snappy_blocks(payload: memoryview) -> Iterator[memoryview]:
    if payload[: len(_XERIAL)] != _XERIAL:
        yield payload
        return
    rest = payload[_XERIAL_HEADER_BYTES:]
    while rest:
        end = 4 + int.from_bytes(rest[:4])
        yield rest[4:end]
        rest = rest[end:]
