"""Routes that take answers in."""

import asyncio
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from pydantic import BaseModel, Field

from worker.api.callers import SENDERS, Served
from worker.api.listing import Asked
from worker.api.problems import event_problem
from worker.errors import Park
from worker.events.attribution import Attribution
from worker.events.decode import decode
from worker.events.headers import CE_REVENUE, CE_TIME, ID_FROM_CONTENT, headers_of
from worker.events.payload import frame_bytes
from worker.records import Delivery
from worker.settings import Settings
from worker.stream.files import elements

router = APIRouter(prefix="/v1", tags=["intake"], dependencies=[SENDERS])

OUTCOME = "MaxShapley-Outcome"
_EVENT = {"$ref": "#/components/schemas/AnswerEvent"}
_BATCH = {"type": "array", "items": _EVENT, "minItems": 1}
_BATCH_TYPES = ("ndjson", "jsonl", "batch")


class Manner(Asked):
    preview: bool = Field(False, description="Judge and split it, but store nothing.")


class Queued(BaseModel):
    ids: list[str] = Field(description="Of the answers, in the batch's order.")


async def _delivery(request: Request, services: Served) -> AsyncIterator[Delivery]:
    """The body, counted against the bytes in flight until the request ends."""
    settings, body = services.settings, bytearray()
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "the body must not be compressed")
    try:
        async for chunk in request.stream():
            if len(body) + len(chunk) > settings.max_event_bytes:
                limit = f"{settings.max_event_bytes:,} bytes (MAXSHAPLEY_MAX_EVENT_BYTES)"
                raise HTTPException(413, f"the body is over the limit of {limit}")
            if services.body_bytes - len(body) >= settings.max_in_flight_bytes:
                raise HTTPException(503, "too many answers are in flight")
            body += chunk
            services.body_bytes += len(chunk)
        origin = f"HTTP, token {request.state.caller.token_id}"
        headers = headers_of(request.headers.raw)
        yield Delivery(bytes(body), origin, datetime.now(UTC), headers=headers)
    finally:
        services.body_bytes -= len(body)


Delivered = Annotated[Delivery, Depends(_delivery)]


def _takes(schema: object) -> dict[str, object]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


@router.post("/attributions", response_model=Attribution, openapi_extra=_takes(_EVENT))
async def attribute_answer(
    delivery: Delivered, manner: Annotated[Manner, Query()], services: Served
) -> Response:
    """Judge an answer, post it once, and return who is credited. It may be in any known shape."""
    event = decode(delivery, services.settings.limits)
    if manner.preview:
        status, credited = "preview", await services.preview(event)
    else:
        outcome = await services.post(delivery, event)
        if isinstance(outcome.result, Park):
            return event_problem(outcome.result, outcome.parked_as)
        status, credited = outcome.status, outcome.result
    body = Attribution.of(credited).model_dump_json()
    return Response(body, headers={OUTCOME: status}, media_type="application/json")


@router.post("/events", status_code=202, openapi_extra=_takes({"anyOf": [_BATCH, _EVENT]}))
async def queue_events(
    request: Request, delivery: Delivered, _: Annotated[Asked, Query()], services: Served
) -> Queued:
    """Put an array, JSON Lines or one event on Kafka. If any event is bad, none is sent."""
    is_batch = any(word in request.headers.get("content-type", "") for word in _BATCH_TYPES)
    keyed = await asyncio.to_thread(_keyed, delivery, is_batch, services.settings)
    await services.queue(keyed)
    return Queued(ids=[answer_id for answer_id, _ in keyed])


def _keyed(whole: Delivery, is_batch: bool, settings: Settings) -> list[tuple[str, Delivery]]:
    text = whole.raw.decode("utf-8-sig", "surrogateescape").strip()
    if text.startswith("[") and not text.endswith("]"):
        raise Park("not valid JSON: the array does not end")
    items: list[bytes] = []
    for _, raw in () if frame_bytes(whole.raw) else elements(text):
        if len(items) == settings.http_max_batch_events:
            limit = f"{len(items):,} events (MAXSHAPLEY_HTTP_MAX_BATCH_EVENTS)"
            raise HTTPException(413, f"the batch is over the limit of {limit}")
        items.append(raw)
    if len(items) <= 1 and not (is_batch or text.startswith("[")):
        return [(decode(whole, settings.limits).id, whole)]
    if frame_bytes(whole.raw):
        raise Park("a body in Confluent's frame holds one event; send it as application/json")
    if dict(whole.headers).keys() & {CE_TIME, CE_REVENUE}:
        raise Park("in a batch, each event carries its own time and revenue, and no header does")
    if not items:
        raise Park("the batch holds no event")
    # An id in the request's headers would make every event of the batch the same answer.
    headers = tuple(pair for pair in whole.headers if pair == ID_FROM_CONTENT)
    keyed = []
    for position, raw in enumerate(items):
        delivery = Delivery(raw, whole.origin, whole.received_at, headers=headers)
        try:
            keyed.append((decode(delivery, settings.limits).id, delivery))
        except Park as fault:
            raise Park(f"event [{position}]: {fault}; none of the batch was queued") from None
    return keyed
