"""A provider's usage as Content Telemetry 1.0: a session for each answer that it earned from."""

import json
import re
from datetime import UTC
from typing import Any
from urllib.parse import quote
from uuid import UUID, uuid5

from ada_url import URL
from sqlalchemy import text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.queries.lines import Line, LinePosting, behind_line
from worker.queries.paging import PAGE_ITEMS, Page
from worker.records import Act

Session = dict[str, Any]

# Ids follow from what they name, so a second export can be told from more usage.
_NAMESPACE = UUID("6f0f2d0c-5b53-4a0e-9d53-0c1f6a7be1d4")
_REPEATED = text("""
    SELECT new.id FROM postings AS new
    JOIN postings AS old ON old.answer_id = new.answer_id AND old.id < new.id
        AND old.kind <> 'answer' AND old.kind = 'retraction'
    JOIN moves ON moves.posting_id = old.id AND giver = :name
    WHERE new.id = ANY(:ids)
""")
_BARE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")


async def sessions(
    connection: AsyncConnection,
    provider: str,
    line: Line,
    after: str | None = None,
    limit: int = PAGE_ITEMS,
) -> Page[Session]:
    page = await behind_line(connection, provider, line, after, limit)
    gains = [posting for posting in page.items if _is_use(posting)]
    # A new judgement is no new use, unless the provider had earned nothing from those before.
    again = [posting.posting for posting in gains if posting.kind == Act.REJUDGEMENT]
    rows = await connection.scalars(_REPEATED, {"ids": again, "name": provider}) if again else ()
    known = set(rows)
    items = [_session(provider, posting) for posting in gains if posting.posting not in known]
    return Page[Session](items=items, next=page.next)


def session_lines(documents: list[Session]) -> str:
    return "".join(json.dumps(document) + "\n" for document in documents)


def _is_use(posting: LinePosting) -> bool:
    is_gain = posting.credits > 0 or posting.amount > 0
    return is_gain and posting.kind in (Act.ANSWER, Act.CLAIM, Act.REJUDGEMENT)


def _session(provider: str, posting: LinePosting) -> Session:
    time = posting.occurred_at and posting.occurred_at.astimezone(UTC).isoformat()
    # Several passages of one page are one use of it.
    contents = dict.fromkeys(_content(url, digest) for url, digest in posting.sources)
    return {
        "document_type": "session",
        "schema_version": "1.0",
        "session_id": _id(provider, posting.answer_id, posting.posting),
        "started_at": time,
        "ended_at": time,
        "events": [
            {
                "id": _id(provider, posting.answer_id, content),
                "type": "content_grounded",
                "timestamp": time,
                "source_role": "agent",
                "turn_id": posting.answer_id,
                field: content,
                "data": {"scope": "turn", "media_type": "text"},
            }
            for field, content in contents
        ],
    }


def _content(url: str | None, digest: str) -> tuple[str, str]:
    try:
        page = URL(url or "")
    except ValueError:
        return "content_id", url or f"sha256-128:{digest}"
    # Browsers allow characters that the schema's `uri` does not.
    rest = quote(page.pathname + page.search, safe="%/?:@!$&'()*+,;=")
    start = page.protocol + (f"//{quote(page.host, safe='%[]:')}" if page.host else "")
    return "content_url", _BARE_PERCENT.sub("%25", start + rest)


def _id(*names: object) -> str:
    return str(uuid5(_NAMESPACE, json.dumps(names)))
