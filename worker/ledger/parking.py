"""Events that wait for an operator, kept with their bytes."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from pydantic_core import from_json, to_json
from sqlalchemy import case, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Failed, Park
from worker.events.answer import AnswerEvent
from worker.ledger.tables import answers, parked, postings
from worker.records import Delivery

# An event that was sent again and posted waits no longer, though nobody said so.
_POSTED_SINCE = exists().where(
    answers.c.id == parked.c.answer_id, answers.c.content_hash == parked.c.fingerprint
)
WAITING = parked.c.resolution.is_(None) & ~_POSTED_SINCE
SUMMARY = select(
    parked.c.id,
    case(
        (parked.c.erased, "erased"),
        (_POSTED_SINCE, "posted"),
        else_=func.coalesce(parked.c.resolution, "waiting"),
    ),
    parked.c.kind,
    parked.c.answer_id,
    parked.c.origin,
    parked.c.cause,
    parked.c.detail,
    parked.c.reason,
    parked.c.received_at,
    parked.c.parked_at,
    func.octet_length(parked.c.raw),
).order_by(parked.c.id)


@dataclass(frozen=True, slots=True)
class Parked:
    id: int
    state: str
    kind: str
    answer_id: str | None
    origin: str
    cause: str
    detail: str
    reason: str | None
    received_at: datetime
    parked_at: datetime
    bytes: int


async def park(
    connection: AsyncConnection, delivery: Delivery, event: AnswerEvent | None, fault: Park
) -> int:
    """The parked event's number. A redelivery only renews the cause."""
    why = {"kind": fault.kind, "cause": _storable(str(fault)), "detail": _storable(fault.detail)}
    statement = insert(parked).values(
        fingerprint=event.content_hash if event else _fingerprint(delivery),
        raw=delivery.raw,
        headers=to_json(delivery.headers),
        occurred_at=event and (event.occurred_at or delivery.received_at),
        origin=_storable(delivery.origin),
        answer_id=event and event.id,
        received_at=delivery.received_at,
        **why,
    )
    # A retry can move an event from one row to another and back; it must wait in one of them.
    reopened = {"resolution": func.nullif(parked.c.resolution, "retried")}
    # The detail may quote the event, and must not bring back what was erased.
    detail = {"detail": case((parked.c.erased, ""), else_=why["detail"])}
    upsert = statement.on_conflict_do_update(
        index_elements=[parked.c.fingerprint], set_={**why, **reopened, **detail}
    )
    number: int = (await connection.execute(upsert.returning(parked.c.id))).scalar_one()
    return number


async def is_parked(connection: AsyncConnection, event: AnswerEvent) -> bool:
    found = exists().where(parked.c.fingerprint == event.content_hash)
    return bool(await connection.scalar(select(found)))


async def list_parked(connection: AsyncConnection, resolved_too: bool = False) -> list[Parked]:
    query = SUMMARY if resolved_too else SUMMARY.where(WAITING)
    return [Parked(*row) for row in await connection.execute(query)]


async def find_parked(connection: AsyncConnection, number: int) -> Parked | None:
    row = (await connection.execute(SUMMARY.where(parked.c.id == number))).first()
    return Parked(*row) if row else None


async def delivery_of(connection: AsyncConnection, event: Parked) -> Delivery:
    """As it first arrived, so that a retried event keeps its time."""
    query = select(parked.c.raw, parked.c.headers).where(parked.c.id == event.id)
    raw, headers = (await connection.execute(query)).one()
    pairs = tuple((name, value) for name, value in from_json(headers))
    return Delivery(raw, event.origin, event.received_at, headers=pairs)


async def count_waiting(connection: AsyncConnection) -> int:
    return await connection.scalar(select(func.count()).where(WAITING)) or 0


async def waiting_before(connection: AsyncConnection, end: datetime) -> int:
    """How many wait that occurred before `end`, or whose time could not be read."""
    early = parked.c.occurred_at.is_(None) | (parked.c.occurred_at < end)
    return await connection.scalar(select(func.count()).where(WAITING, early)) or 0


async def mark_retried(connection: AsyncConnection, number: int) -> None:
    resolved = update(parked).values(resolution="retried", resolved_at=func.now())
    await connection.execute(resolved.where(parked.c.id == number))


async def dismiss(connection: AsyncConnection, number: int, reason: str | None) -> bool:
    """False if it waits no longer. How it ended then stands, even where erasure hides that."""
    dismissed = update(parked).values(
        resolution="dismissed", resolved_at=func.now(), reason=_storable(reason) if reason else None
    )
    return bool(
        (await connection.execute(dismissed.where(parked.c.id == number, WAITING))).rowcount
    )


async def failures_in_a_row(connection: AsyncConnection) -> int:
    """How many wait that were parked since the last posting: a restart does not end the run."""
    last = await connection.scalar(
        select(postings.c.posted_at).order_by(postings.c.id.desc()).limit(1)
    )
    query = select(func.count()).where(WAITING, parked.c.kind == Failed.kind)
    return await connection.scalar(query.where(parked.c.parked_at > last) if last else query) or 0


def _fingerprint(delivery: Delivery) -> bytes:
    # The same bytes under another key may be another answer.
    headers = to_json(delivery.headers) if delivery.headers else b""
    return hashlib.sha256(delivery.raw + headers).digest()


def _storable(text: str) -> str:
    # PostgreSQL's text holds neither NUL nor half a surrogate pair.
    return text.encode(errors="replace").decode().replace("\0", "\ufffd")
