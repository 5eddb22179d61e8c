"""Any bytes, frame and headers give an event that can be stored, or are parked."""

from hypothesis import given
from hypothesis import strategies as st

from tests.events.samples import SHAPES
from tests.fuzz.mutations import examples, spoilt_bytes, spoilt_json
from tests.fuzz.properties import check_event
from tests.fuzz.samples import HEADER_NAMES, OTHER_SHAPES, OWN_EVENTS
from tests.support.events import as_bytes

NAMED = [("id-from", b"content")]

any_event = spoilt_json(OWN_EVENTS + OTHER_SHAPES).map(str.encode)
frames = st.sampled_from([b"", b"\xef\xbb\xbf", b"\0\0\0\0\n", b"\1" + b"{" * 16, b"\0", b"\1"])
header_values = st.one_of(
    st.sampled_from([None, b"content", b'"%00%ff"', b" ", b"avro", b"2026-01-15T12:00:00Z"]),
    st.binary(max_size=8),
)
headers = st.lists(st.tuples(st.sampled_from(HEADER_NAMES), header_values), max_size=4)


def test_the_samples_are_events_until_they_are_spoilt():
    parked = [s for s in OWN_EVENTS + OTHER_SHAPES if not check_event(as_bytes(s), NAMED)]
    assert parked == [SHAPES["openai-web-search"], SHAPES["anthropic-web-search"]]


@examples(400)
@given(spoilt_json(OWN_EVENTS))
def test_our_own_shape(text):
    check_event(text.encode())


@examples(600)
@given(spoilt_json(OTHER_SHAPES))
def test_other_stacks_shapes(text):
    check_event(text.encode(), NAMED)


@examples(300)
@given(frames, any_event, headers, header_values)
def test_frames_headers_and_keys(frame, raw, headers, key):
    check_event(frame + raw, headers, key)


@examples(200)
@given(frames, spoilt_bytes(any_event) | st.binary())
def test_broken_bytes(frame, raw):
    check_event(frame + raw, NAMED)
