"""Bytes to an answer event, or to the reason why they are not one."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from pydantic import ValidationError

from worker.errors import Park
from worker.events.answer import AnswerEvent
from worker.events.envelope import unwrap
from worker.events.fields import read_time
from worker.events.headers import CE_REVENUE, CE_TIME, HAS_SCHEMA, ID_FROM_CONTENT, KEY
from worker.events.identity import content_id, declared_id
from worker.events.payload import parse
from worker.events.shapes import shape_of
from worker.events.shapes.part import Part
from worker.events.shapes.reading import Reading
from worker.records import Delivery

MAX_AHEAD = timedelta(days=1)
_FAULTS_NAMED = 3

# An object with these is our own event, whatever else it holds.
_OURS = {"query", "answer", "sources"}
_PLAIN_WORDS = {
    "missing": "is required",
    "string_type": "must be a string",
    "list_type": "must be an array",
    "model_type": "must be an object",
}


@dataclass(frozen=True, slots=True)
class Limits:
    event_bytes: int = 8 * 2**20
    sources: int = 200
    id_chars: int = 256
    answer_chars: int = 100_000


def decode(delivery: Delivery, limits: Limits) -> AnswerEvent:
    """Raises Park, naming the field and the cause."""
    if delivery.fault:
        raise Park(delivery.fault)
    _within("the event", len(delivery.raw), limits.event_bytes, "bytes", "EVENT_BYTES")
    fields, headers = parse(delivery.raw, HAS_SCHEMA in delivery.headers), dict(delivery.headers)
    if "specversion" in fields and not fields.keys() >= _OURS:
        fields, attributes = unwrap(fields)
        headers |= attributes
    if CE_REVENUE in headers:
        raise Park("revenue belongs in the event's body, and is not read from a header")
    created_at = None
    if fields.keys() >= _OURS or not (shape := shape_of(fields)):
        if fields.get("id") is None and (name := declared_id(headers)):
            fields["id"] = name
        event = _validated(fields, limits)
    else:
        try:
            reading = shape.read(Part(fields))
            event, created_at = _translated(reading, fields, headers, limits), reading.created_at
        except Park as fault:
            raise Park(f"read as {shape.name}: {fault}") from None
    if not event.occurred_at and (time := _declared_time(headers) or created_at):
        event = event.dated(time)
    if (event.occurred_at or delivery.received_at) > datetime.now(UTC) + MAX_AHEAD:
        raise Park("occurred_at: is more than a day ahead")
    return event


def describe(error: ValidationError) -> str:
    """The first few faults, as `field: cause`, without the values."""
    faults = []
    for fault in error.errors(include_input=False, include_url=False)[:_FAULTS_NAMED]:
        path = "".join(f"[{part}]" if type(part) is int else f".{part}" for part in fault["loc"])
        cause = _PLAIN_WORDS.get(fault["type"]) or fault["msg"].removeprefix("Value error, ")
        faults.append(f"{path.lstrip('.')}: {cause}" if path else cause)
    return "; ".join(faults)


def _translated(
    reading: Reading, wrapper: dict[str, object], headers: dict[str, str], limits: Limits
) -> AnswerEvent:
    fields = {name: wrapper.get(name) for name in ("id", "occurred_at", "revenue")}
    fields |= {"query": reading.query, "answer": reading.answer, "sources": reading.sources}
    # An id inside the event comes first, because it is the same by every route.
    if fields["id"] is None:
        fields["id"] = reading.id
    if fields["id"] is not None:
        return _validated(fields, limits)
    by_content = ID_FROM_CONTENT in headers.items()
    # The key comes last, because it may be a user's or a session's.
    name = declared_id(headers) or (None if by_content else headers.get(KEY))
    if name is None and not by_content:
        raise Park(
            "id: is required; add one. A lone event may instead have a Kafka key or an"
            " Idempotency-Key header, and the header `id-from: content` names events by their hash"
        )
    event = _validated(fields | {"id": "?" if name is None else name}, limits)
    event.content_id = content_id(event)
    return event.model_copy(update={"id": event.content_id}) if name is None else event


def _validated(fields: Mapping[str, object], limits: Limits) -> AnswerEvent:
    if isinstance(sources := fields.get("sources"), list):
        _within("sources", len(sources), limits.sources, "items", "SOURCES")
    try:
        event = AnswerEvent.model_validate(fields)
    except ValidationError as error:
        raise Park(describe(error)) from None
    _check_lengths(event, limits)
    return event


def _declared_time(headers: dict[str, str]) -> datetime | None:
    try:
        return read_time(time) if (time := headers.get(CE_TIME)) else None
    except ValueError as error:
        raise Park(f"the CloudEvent's time: {error}") from None


def _check_lengths(event: AnswerEvent, limits: Limits) -> None:
    _within("answer", len(event.answer), limits.answer_chars, "characters", "ANSWER_CHARS")
    _within("id", len(event.id), limits.id_chars, "characters", "ID_CHARS")
    for position, source in enumerate(event.sources):
        for name, value in (("id", source.id), ("provider", source.provider)):
            # Checked here first, since naming each field takes longer than checking it.
            if value and len(value) > limits.id_chars:
                field = f"sources[{position}].{name}"
                _within(field, len(value), limits.id_chars, "characters", "ID_CHARS")


def _within(field: str, size: int, limit: int, unit: str, setting: str) -> None:
    if size > limit:
        raise Park(
            f"{field}: {size:,} {unit} is over the limit of {limit:,} (MAXSHAPLEY_MAX_{setting})"
        )
