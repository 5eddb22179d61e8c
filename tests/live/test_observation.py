import random
import zlib

import pytest

from schemas.generate import FOLDER
from tests.live.traffic import START_S, result
from tests.support.events import as_bytes
from worker.live.observation import Observation, observe, pack, unpack


def test_the_published_example_is_read():
    observation = observe((FOLDER / "examples/attribution.json").read_bytes())
    assert observation[1:] == (START_S, 0.3, {"acme": 0.7})


def test_a_providers_sources_add_up_and_redistribution_hides_nothing():
    sources = [{"provider": p, "share": 0.25} for p in ("acme", None, "acme", "birch")]
    observation = observe(as_bytes(result("a") | {"sources": sources, "redistributed": 0.4}))
    assert (observation.unsupported, observation.shares) == (0.4, {"acme": 0.5, "birch": 0.25})


@pytest.mark.parametrize(
    "raw",
    [
        None,
        b"\xff",
        b"[" * 9999,
        as_bytes({"id": "a"}),
        as_bytes(result("\ud800", acme=1)),
        as_bytes(result("a", acme=float("nan"))),
        as_bytes(result("a", acme=2, birch=-1)),
        as_bytes(result("a", acme=1, birch=1)),
        as_bytes(result("a", **{"x" * 99_999: 1})),
        as_bytes(result("a", acme=1) | {"occurred_at": "2026-01-15T12:00:00"}),
        as_bytes(result("a", acme=1) | {"occurred_at": "0001-01-01T00:00:00+01:00"}),
    ],
    ids=lambda raw: repr(raw)[:30],
)
def test_junk(raw):
    assert observe(raw) is None


def test_what_is_stored_holds_neither_text_nor_the_answers_id():
    observation = observe(as_bytes(result("jane@example.com", acme=1)))
    [packed] = pack([observation])
    assert unpack(packed) == [observation]
    stored = f'[[{observation.digest}, {START_S}.0, 0.0, {{"acme": 1.0}}]]'
    assert zlib.decompress(packed).decode() == stored


def test_a_large_batch_is_split_into_records_that_kafka_takes():
    noise = random.Random(0)
    batch = [Observation(n, START_S, 0, {noise.randbytes(20_000).hex(): 1}) for n in range(60)]
    records = list(pack(batch))
    assert max(map(len, records)) < 10**6
    assert sorted(row for record in records for row in unpack(record)) == batch
