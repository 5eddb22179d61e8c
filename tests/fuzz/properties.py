"""What must hold for any input. Hypothesis and the coverage-guided fuzzer both call these."""

import math
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import ValidationError

from worker.attribute import contributions
from worker.errors import Failed, Halt, Park, Retry
from worker.events.decode import Limits, decode
from worker.events.headers import headers_of
from worker.judge.llm.dialects import DIALECTS
from worker.judge.llm.faults import Unusable, fault_of
from worker.judge.llm.prompts import MAX_KEY_POINTS, read_key_points, read_scores
from worker.records import FULL_SUPPORT, Delivery, Judgement

LIMITS = Limits()
_RECEIVED_AT = datetime(2026, 1, 15, tzinfo=UTC)


def check_event(raw, headers=(), key=None):
    """It is parked with a cause, or the ledger can store it. Returns whether it was taken."""
    kept = headers_of(headers, key)
    assert all(_is_storable(value) for _, value in kept)
    try:
        event = decode(Delivery(raw, "fuzz", _RECEIVED_AT, headers=kept), LIMITS)
    except Park as fault:
        assert str(fault)  # noqa: PT017
        return False
    assert 0 < len(event.id) <= LIMITS.id_chars
    assert len(event.sources) <= LIMITS.sources
    assert not event.revenue or 0 <= event.revenue.units < 10**24
    assert not event.revenue or event.revenue.units == event.revenue.amount * 10**9
    assert not event.occurred_at or event.occurred_at.astimezone(UTC).year >= 2000
    # Its texts may hold NUL, for they are stored as JSON. These go in columns of text.
    names = [event.id, event.revenue and event.revenue.currency]
    nothing = [[] for _ in event.sources]
    for source in contributions(event, Judgement([], [], nothing, nothing)):
        names += [source.source_id, source.url, source.account.name]
    assert all(_is_storable(name or "") for name in names)
    # `rejudge` reads an event back from this spelling.
    assert decode(Delivery(event.content, "", _RECEIVED_AT), LIMITS).content == event.content
    return True


def check_completion(body):
    for dialect in DIALECTS.values():
        with suppress(ValidationError):
            completion = dialect.completion(body)
            assert 0 <= completion.input_tokens < 2**40
            assert 0 <= completion.output_tokens < 2**40
            check_reply(completion.text)


def check_reply(text):
    with suppress(Unusable):
        points = read_key_points(text)
        assert len(points) <= MAX_KEY_POINTS
        for point, weight in points:
            assert point.strip().encode()
            assert type(weight) is int
            assert 1 <= weight <= 5
    with suppress(Unusable):
        scores = read_scores(text, 2)
        assert len(scores) == 2
        assert all(type(score) is int and 0 <= score <= FULL_SUPPORT for score in scores)


def check_error(status, headers, text):
    fault = fault_of(status, headers, text)
    assert isinstance(fault, Retry | Halt | Failed | Unusable)
    # It is logged, and a body may echo a user's text.
    assert _is_storable(str(fault))
    assert len(text) < 20 or text not in str(fault)
    if isinstance(fault, Retry):
        assert not math.isnan(fault.after_s)
        assert 0 <= fault.after_s <= 600


def _is_storable(text):
    return "\0" not in text and text.encode(errors="replace").decode() == text
