"""Our own text, as the makers' packages write it. docs/shapes.md gives their versions."""

import json
from datetime import UTC, datetime
from pathlib import Path

from tests.support.events import as_bytes
from worker.events.decode import Limits, decode
from worker.events.headers import ID_FROM_CONTENT, headers_of
from worker.records import Delivery

SHAPES = json.loads(Path(__file__).with_name("shapes.json").read_bytes())
# Headers, key and value, with a Latin-1 character for each byte.
RECORDS = json.loads(Path(__file__).with_name("records.json").read_bytes())
NOON = datetime(2026, 1, 15, 12, tzinfo=UTC)


def decoded(item, headers=(ID_FROM_CONTENT,)):
    return decode(Delivery(as_bytes(item), "line 1", datetime.now(UTC), None, headers), Limits())


def record(name):
    """Its value and its `Delivery.headers`."""
    sample = RECORDS[name]
    raw = [(header, value.encode("latin-1")) for header, value in sample["headers"].items()]
    return sample["value"].encode("latin-1"), headers_of(raw, (sample["key"] or "").encode())


def changed(name, path, value):
    """A shape with one place set, such as `response.output.0.results`."""
    whole = inner = json.loads(json.dumps(SHAPES[name]))
    *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
    for step in steps:
        inner = inner[step]
    inner[last] = value
    return whole
