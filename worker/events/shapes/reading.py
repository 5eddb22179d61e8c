"""What is read out of another stack's shape, in the fields of our own event."""

from datetime import datetime
from typing import NamedTuple

from worker.events.shapes.part import Part

SourceFields = dict[str, object]

NO_TEXT = "holds no text; a source is judged by its text, and no URL or file is fetched"


class Reading(NamedTuple):
    query: str
    answer: str
    sources: list[SourceFields]
    id: object = None
    created_at: datetime | None = None


def source(text: Part, metadata: Part, id: object = None, title: str = "") -> SourceFields:
    if not text.label().strip():
        raise text.fault(NO_TEXT if not text or text.value == text.label() else "must be a string")
    origin, url = metadata["source"].label(), metadata["url"].value or metadata["URL"].value
    titles = [metadata[name].label() for name in ("title", "document_title", "file_name")]
    titles += [title, "" if web_address(origin) else origin]
    return {
        "id": id,
        "text": text.value,
        "url": url or web_address(origin),
        "title": next(filter(None, titles), None),
        "provider": metadata["provider"].value,
    }


def web_address(origin: str) -> str | None:
    # An origin is often a file's name, and "notes.md" would pass for a domain in Moldova.
    return origin if origin.lstrip()[:8].lower().startswith(("http://", "https://")) else None
