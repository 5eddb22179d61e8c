"""Pages that continue from a key, so that a late page costs no more than the first."""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, Field, PlainSerializer, TypeAdapter
from pydantic_core import to_json

from worker.errors import Refused
from worker.records import decimal_text

T = TypeVar("T")

PAGE_ITEMS = 100
# Billionths in Python, and a decimal string in JSON.
Units = Annotated[int, PlainSerializer(decimal_text, return_type=str)]
Serial = Annotated[int, Field(ge=0, lt=2**63)]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: str | None = Field(None, description="Give it as `after`. Null on the last page.")


def page_of(
    rows: Sequence[Any], limit: int | None, item: Callable[[Any], T], key: Callable[[Any], object]
) -> Page[T]:
    """`rows` holds one more than `limit` if there is another page."""
    page = Page[Any](items=[item(row) for row in rows[:limit]])
    if limit and len(rows) > limit:
        page.next = urlsafe_b64encode(to_json(key(rows[limit - 1]))).decode().rstrip("=")
    return page


def key_of(cursor: str, shape: TypeAdapter[T]) -> T:
    try:
        return shape.validate_json(urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise Refused("after: is not the `next` of a page of this list") from None
