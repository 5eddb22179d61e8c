"""Ids for events that hold none. Ledgers keep them: a change here would credit answers twice."""

import hashlib

from pydantic_core import to_json

from worker.errors import Park
from worker.events.answer import AnswerEvent
from worker.events.headers import CE_ID, CE_SOURCE, IDEMPOTENCY_KEY


def declared_id(headers: dict[str, str]) -> str | None:
    """The id that the sender gave this very event."""
    if CE_ID not in headers and CE_SOURCE not in headers:
        return headers.get(IDEMPOTENCY_KEY) or None
    source, name = headers.get(CE_SOURCE, "").strip(), headers.get(CE_ID, "").strip()
    if not (source and name):
        raise Park("a CloudEvent needs both a source and an id; together they name the answer")
    # Escaped, so that no two pairs give one id.
    return f"{source.replace('%', '%25').replace('#', '%23')}#{name}"


def content_id(event: AnswerEvent) -> str:
    """Leaves out who is paid and how much, so a corrected file conflicts and is not paid again."""
    time = event.occurred_at and event.occurred_at.isoformat(timespec="microseconds")
    texts = sorted(source.text for source in event.sources)
    return hashlib.sha256(to_json([event.query, event.answer, time, texts])).hexdigest()[:32]
