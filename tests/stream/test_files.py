import json
import tracemalloc

import pytest

from worker.errors import Halt
from worker.stream import files
from worker.stream.files import read_events


async def read(path, content, limit=100):
    path.write_bytes(content)
    return [(d.origin.rpartition(" ")[2], d.raw) async for d in read_events(path, limit)]


async def test_a_byte_order_mark_crlf_and_blank_lines_are_ordinary(tmp_path):
    content = b'\xef\xbb\xbf{"a": 1}\r\n\r\n  \n{"b": "\xe2\x80\xa8"}\r\n\xff junk'
    assert await read(tmp_path / "e.jsonl", content) == [
        ("1", b'{"a": 1}'),
        ("4", b'{"b": "\xe2\x80\xa8"}'),
        ("5", b"\xff junk"),
    ]


@pytest.mark.parametrize(
    ("content", "events"),
    [
        (b'\xef\xbb\xbf{\r\n "a": 1\r\n}\r\n', [("1", b'{\r\n "a": 1\r\n}')]),
        (
            b'\n[\n{"a": [1]},\n\n{"b": "\xff"}\n]\n',
            [("3", b'{"a": [1]}'), ("5", b'{"b": "\xff"}')],
        ),
        (b'{"a": 1}\n{"b": 2}\n', [("1", b'{"a": 1}'), ("2", b'{"b": 2}')]),
        (b'{"a": 1}\n{oops\n{"b": 2}\n', [("1", b'{"a": 1}'), ("2", b"{oops"), ("3", b'{"b": 2}')]),
        (
            b'[\n  {"a": 1},\n  {\n    "b": [\n      {oops}\n    ]\n  },\n  {"c": 3}\n]',
            [
                ("2", b'{"a": 1}'),
                ("3", b'{\n    "b": [\n      {oops}\n    ]\n  }'),
                ("8", b'{"c": 3}'),
            ],
        ),
        (b'[{"a": 1}, {"b": ', [("1", b'{"a": 1}'), ("1", b'{"b":')]),
        (b"[ ]", []),
        (b"", []),
    ],
)
async def test_a_json_file_gives_each_events_own_bytes_and_line(tmp_path, content, events):
    assert await read(tmp_path / "e.JSON", content) == events


async def test_json_spread_over_lines_is_read_under_any_name(tmp_path):
    content = json.dumps([{}, {"a": 1}], indent=1).encode()
    assert await read(tmp_path / "e.jsonl", content) == [("2", b"{}"), ("3", b'{\n  "a": 1\n }')]


async def test_lines_longer_than_a_read_are_whole(tmp_path):
    lines = [json.dumps("x" * size).encode() for size in (2**18 - 3, 2**19, 5)]
    assert [raw for _, raw in await read(tmp_path / "e.jsonl", b"\n".join(lines))] == lines


async def test_an_endless_line_is_refused_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "KEPT_BYTES", 1000)
    path = tmp_path / "e.jsonl"
    path.write_bytes(b"x" * 30_000_000 + b"\n{}")
    tracemalloc.start()
    huge, after = [delivery async for delivery in read_events(path, 100)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "30,000,000 bytes is over the limit" in huge.fault
    assert (huge.raw, after.raw, after.fault) == (b"x" * 1000, b"{}", None)
    assert peak < 3_000_000


async def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(Halt, match=r"cannot read .*gone\.jsonl: No such file"):
        await anext(read_events(tmp_path / "gone.jsonl"))


async def test_a_line_feed_in_a_confluent_frame_does_not_end_the_line(tmp_path):
    framed = [b"\0\0\0\0\n{}", b"\0\0\0\n\n{}", b"\1" + b"a\nb\n" * 4 + b"{}"]
    junk = [b"\0", b'{"a": 1}', b"\0\1\2\3", b"{}", b"\0\0"]
    found = await read(tmp_path / "e.jsonl", b"\n".join(framed + junk))
    assert [raw for _, raw in found] == framed + junk


async def test_an_avro_file_is_named(tmp_path):
    with pytest.raises(Halt, match="is an Avro file"):
        await read(tmp_path / "e.avro", b"Obj\1\4\26avro.schema")
