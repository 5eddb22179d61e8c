"""Good inputs, from which both fuzzers start."""

import json
from base64 import b64encode

from tests.events.samples import SHAPES

_OURS = {
    "id": "a-1",
    "query": "When do owls hunt?",
    "answer": "At night.",
    "occurred_at": "2026-01-15T12:00:00Z",
    "revenue": {"amount": "0.004", "currency": "USD"},
    "sources": [
        {"id": "s0", "text": "Owls hunt at night.", "provider": "acme", "title": "Owls"},
        {"text": "Owls sleep by day.", "url": "https://me:pw@www.birch.co.uk/owls?q=a+b#top"},
    ],
}
_ENVELOPE = {"specversion": "1.0", "id": "7", "source": "/search", "time": "2026-01-15T12:00:00Z"}

OWN_EVENTS = [
    _OURS,
    _ENVELOPE | {"data": _OURS},
    _ENVELOPE | {"data": json.dumps(_OURS), "datacontenttype": "application/json"},
    _ENVELOPE | {"data_base64": b64encode(json.dumps(_OURS).encode()).decode()},
]
OTHER_SHAPES = [*SHAPES.values()]
HEADER_NAMES = [
    *["id-from", "idempotency-key", "content-type", "__value_schema_id"],
    *(f"ce{joint}{name}" for joint in "_-" for name in ("id", "source", "time", "revenue")),
]

REPLIES = [{"key_points": [{"text": "Owls hunt at night.", "weight": 3}]}, {"1": 4, "2": 0}]
COMPLETIONS = [
    body
    for text in map(json.dumps, REPLIES)
    for body in (
        {
            "choices": [{"message": {"content": text, "refusal": None}, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 100, "completion_tokens": 7},
        },
        {
            "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 7},
        },
    )
]
ERRORS = [
    {"error": {"code": "insufficient_quota", "message": "You exceeded your quota."}},
    {"error": {"code": 503, "message": "The prompt is too long for the context window."}},
    {"error": {"code": "content_filter", "message": "Your credit balance is too low."}},
]
WAITS = ["1", "0.5", "nan", "inf", "-1", "Wed, 21 Oct 2099 07:28:00 GMT", "1 Jan 99 00:00 -0000"]
