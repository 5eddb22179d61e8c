import json

import pytest

from tests.events.samples import NOON, RECORDS, SHAPES, changed, decoded, record
from tests.support.events import OWLS, as_bytes, event
from worker.errors import Park
from worker.events.headers import ID_FROM_CONTENT, headers_of

CLOUD = (("ce_id", "7"), ("ce_source", "/eu"))
ONCE, KEY = ("idempotency-key", "once"), ("key", "user-9")


def envelope(data, **attributes):
    return {
        "specversion": "1.0",
        "type": "t",
        "source": "/eu",
        "id": "7",
        "data": data,
    } | attributes


@pytest.mark.parametrize("name", [name for name in RECORDS if name.startswith("cloudevent")])
def test_a_cloud_event_is_one_answer_in_every_mode(name):
    read = decoded(*record(name))
    assert (read.id, read.occurred_at, read.answer) == ("/search/eu#é 17", NOON, OWLS)
    assert read.content == decoded(*record("cloudevent-kafka-binary")).content


def test_no_two_pairs_of_source_and_id_are_one_answer():
    pairs = [("a", "b#c"), ("a#b", "c"), ("a%23b", "c"), ("b", "b#c")]
    ids = [decoded(envelope(SHAPES["ragas"], source=source, id=id)).id for source, id in pairs]
    assert ids == ["a#b#c", "a%23b#c", "a%2523b#c", "b#b#c"]


def test_an_event_that_is_sent_again_in_a_new_envelope_is_a_duplicate():
    undated = event(occurred_at=None)
    wrapped = decoded(envelope(json.dumps(undated), time="2026-01-15T12:00:00Z"))
    assert (wrapped.content_hash, wrapped.occurred_at) == (decoded(undated).content_hash, NOON)
    assert decoded(envelope(event(), time="2026-03-01T00:00:00Z")).occurred_at == NOON


@pytest.mark.parametrize(
    ("item", "headers", "id"),
    [
        (SHAPES["openai"] | {"id": 0}, (*CLOUD, ONCE, KEY), "0"),
        (SHAPES["openai"], (*CLOUD, ONCE, KEY), "resp_1"),
        (SHAPES["ragas"], (*CLOUD, ONCE, KEY), "/eu#7"),
        (SHAPES["ragas"], (ID_FROM_CONTENT, ONCE, KEY), "once"),
        # Ledgers hold this id, so it must never change.
        (SHAPES["ragas"], (ID_FROM_CONTENT, KEY), "0ac559f61c88adc63ae7b2d8c780dc54"),
        (SHAPES["ragas"], (KEY,), "user-9"),
        (event(), (*CLOUD, ONCE, KEY), "a-1"),
        (event(None), CLOUD, "/eu#7"),
        (event(None), (ONCE,), "once"),
    ],
)
def test_the_id_that_is_nearest_to_the_answer_stands(item, headers, id):
    assert decoded(item, headers).id == id


def test_a_corrected_file_conflicts_but_another_serving_is_new():
    first = decoded(SHAPES["langchain"])
    for path, value in (("revenue", event()["revenue"]), ("context.0.metadata.provider", "birch")):
        corrected = decoded(changed("langchain", path, value))
        assert (corrected.id, corrected.content == first.content) == (first.id, False)
    for path, value in (("occurred_at", "2026-01-15T12:00:00Z"), ("context.0.page_content", "x")):
        assert decoded(changed("langchain", path, value)).id != first.id


def test_only_headers_that_bear_on_the_meaning_are_kept():
    raw = [
        (b"Ce-Id", b'"a%20b"'),
        ("ce_source", b"/a%20b"),
        ("Idempotency-Key", b'"once"'),
        ("ce_time", None),
        ("ce_traceparent", b"00-1"),
        ("authorization", b"Bearer x"),
        ("content-type", b"application/json"),
    ]
    kept = (("ce_id", "a b"), ("ce_source", "/a%20b"), ONCE)
    assert headers_of(raw, b"\0\xff") == (*kept, ("key", "0x00ff"))
    assert headers_of((name, value.encode()) for name, value in kept) == kept


@pytest.mark.parametrize("name", ["confluent-json", "confluent-json-guid", "confluent-json-header"])
def test_confluents_frame_is_not_content(name):
    plain = {
        "id": "k-1",
        "query": "What do animals do?",
        "answer": OWLS,
        "sources": [{"text": OWLS}],
    }
    assert decoded(*record(name)).content == decoded(plain).content


@pytest.mark.parametrize(
    ("bad", "headers", "cause"),
    [
        *[
            (*record(f"confluent-{name}"), "Avro and Protobuf are not read")
            for name in ("avro", "avro-header", "protobuf", "protobuf-header")
        ],
        (b"\n\1a", headers_of([("content-type", b"application/protobuf")]), "Avro and Protobuf"),
        (envelope(None, data_base64="AmE=", datacontenttype="avro/binary"), (), "Avro and Proto"),
        (as_bytes(event()).decode().encode("utf-16-be"), (), "not valid JSON"),
        (
            SHAPES["ragas"],
            (),
            "id: is required; add one. A lone event may instead have a Kafka key",
        ),
        (event(None), (ID_FROM_CONTENT, KEY), "id: must be a string"),
        (SHAPES["ragas"], (CLOUD[0], KEY), "needs both a source and an id"),
        (envelope(SHAPES["ragas"], source=None), (), "CloudEvent: source: is required"),
        (envelope(SHAPES["ragas"], id="x" * 256), (), "id: 260 characters is over the limit"),
        (envelope(None), (), "CloudEvent: data: is required"),
        (envelope(None, data_base64="?"), (), "data_base64: is not Base64"),
        (envelope(SHAPES["ragas"], revenue={}), (), "revenue: belongs inside data"),
        (envelope(SHAPES["ragas"], time="2026-01-15T12:00:00"), (), "time: has no offset"),
        (envelope(SHAPES["ragas"], time="2999-01-01T00:00:00Z"), (), "more than a day ahead"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_wrapping_names_the_cause(bad, headers, cause):
    with pytest.raises(Park) as raised:
        decoded(bad, headers)
    assert cause in str(raised.value)
