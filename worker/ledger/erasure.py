"""Removing users' text. No money and no proof depends on it."""

import re
from collections import Counter
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic_core import from_json
from sqlalchemy import ColumnElement, delete, func, select, union, update
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.reading import IS_ANSWER, IS_CORRECTION, among
from worker.ledger.tables import answer_texts, answers, parked, postings

ROWS_AT_ONCE = 5000
_ID = re.compile(r'"id"\s*:\s*("(?:[^"\\]|\\.){1,2000}"|\d+)')
_HAS_TEXT = ~parked.c.erased


async def erase_answers(connection: AsyncConnection, answer_ids: list[str]) -> Counter[str]:
    """How many `texts` and `parked` events were erased. A misspelt id must not pass as erased."""
    unread = await _unread_events(connection, set(answer_ids))
    known = union(
        select(answers.c.id).where(among(answers.c.id, answer_ids)),
        select(parked.c.answer_id).where(among(parked.c.answer_id, answer_ids)),
    )
    if unknown := set(answer_ids) - set(await connection.scalars(known)) - set(unread.values()):
        raise Refused(f"no answer {min(unknown)} is posted or parked; nothing was erased")
    for number, answer_id in unread.items():
        await connection.execute(
            update(parked).where(parked.c.id == number).values(answer_id=answer_id)
        )
    own = select(postings.c.id).where(among(postings.c.answer_id, answer_ids))
    return Counter(
        texts=await _erase_texts(
            connection, own.where(IS_ANSWER).union_all(own.where(IS_CORRECTION))
        ),
        parked=await _erase_parked(connection, among(parked.c.answer_id, answer_ids)),
    )


async def erase_parked(connection: AsyncConnection, numbers: list[int]) -> int:
    return await _erase_parked(connection, among(parked.c.id, numbers))


async def erase_before(connection: AsyncConnection, cutoff: datetime) -> Counter[str]:
    """A bounded number of the texts that are older. Call it until it erases none."""
    texts = select(answer_texts.c.posting_id).where(answer_texts.c.occurred_at < cutoff)
    is_old = func.least(parked.c.occurred_at, parked.c.received_at) < cutoff
    events = select(parked.c.id).where(is_old, _HAS_TEXT).limit(ROWS_AT_ONCE)
    return Counter(
        texts=await _erase_texts(connection, texts.limit(ROWS_AT_ONCE)),
        parked=await _erase_parked(connection, parked.c.id.in_(events)),
    )


async def _erase_parked(connection: AsyncConnection, which: ColumnElement[bool]) -> int:
    """The row stays with its cause. One that waited waits on, to be sent again or dismissed."""
    erased = update(parked).values(raw=b"", headers=b"[]", detail="", erased=True)
    return (await connection.execute(erased.where(which, _HAS_TEXT))).rowcount


async def _erase_texts(connection: AsyncConnection, posting_ids: Any) -> int:
    erased = delete(answer_texts).where(answer_texts.c.posting_id.in_(posting_ids))
    return (await connection.execute(erased)).rowcount


async def _unread_events(connection: AsyncConnection, answer_ids: set[str]) -> dict[int, str]:
    """Parked events that could not be decoded, as far as their id can still be made out."""
    found = {}
    unread = select(parked.c.id, parked.c.raw, parked.c.headers)
    unread = unread.where(parked.c.answer_id.is_(None), _HAS_TEXT)
    async for number, raw, headers in await connection.stream(
        unread.execution_options(yield_per=8)
    ):
        if named := answer_ids & _possible_ids(raw, headers):
            found[number] = min(named)
    return found


def _possible_ids(raw: bytes, headers: bytes) -> set[str]:
    text = raw[raw.find(b"{") :].decode(errors="replace").replace("\0", "")
    with suppress(ValueError, TypeError, KeyError):
        return {str(from_json(text, allow_partial=True)["id"]).strip()}
    # With no id of its own to go by, any that stands in it or beside it will do.
    names = {value for _, value in from_json(headers)}
    for written in _ID.findall(text):
        with suppress(ValueError):
            names.add(str(from_json(written)).strip())
    return names
