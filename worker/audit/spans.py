"""Checking a span of postings against their scores and their leaves."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.audit.postings import PostingRules
from worker.ledger.sheets import Sheet, posting_ids, read_sheets
from worker.proof.leaves import game_of, leaf_of
from worker.records import Act

MAX_FAULTS = 100
_PAGE = 512


@dataclass(slots=True)
class Audit:
    answers: int = 0
    entries: int = 0
    unsealed: int = 0
    head: str | None = None  # the last seal's hash
    faults: list[str] = field(default_factory=list)  # the first MAX_FAULTS

    def add(self, other: "Audit") -> None:
        self.answers += other.answers
        self.entries += other.entries
        self.unsealed += other.unsealed
        self.faults = [*self.faults, *other.faults][:MAX_FAULTS]


# By posting: its leaf, the sum of its key points, and its seal's secret.
Sealed = dict[int, tuple[bytes, bytes, bytes]]


class Span(NamedTuple):
    after: int
    through: int
    sealed: Sealed | None  # None past the last seal
    rules: PostingRules


async def check_span(connection: AsyncConnection, span: Span) -> Audit:
    audit = Audit()
    after, through, sealed, rules = span
    while ids := await posting_ids(connection, after, through, _PAGE):
        for sheet in await read_sheets(connection, ids):
            audit.answers += sheet.head.kind == Act.ANSWER
            audit.entries += len(sheet.entries)
            audit.unsealed += sealed is None
            for fault in _faults(sheet, rules, sealed):
                audit.faults.append(f"{_name(sheet)}: {fault}")
        del audit.faults[MAX_FAULTS:]
        after = ids[-1]
    audit.faults += (f"posting {id_}: was sealed, and has been removed" for id_ in sealed or ())
    return audit


def _faults(sheet: Sheet, rules: PostingRules, sealed: Sealed | None) -> Iterator[str]:
    """It takes the posting out of `sealed`, so that what is left there is missing."""
    game = game_of(sheet)
    yield from rules.faults(sheet, game)
    if sealed is None:
        return
    if sheet.head.id not in sealed:
        yield "was inserted among postings that are sealed"
        return
    leaf, text_sum, secret = sealed.pop(sheet.head.id)
    if leaf != leaf_of(sheet, game, secret, text_sum).hash:
        yield "has changed since it was sealed"
    elif sheet.head.text_sum not in (None, text_sum):
        yield "its key points have changed since they were sealed"


def _name(sheet: Sheet) -> str:
    head = sheet.head
    if head.kind == Act.ANSWER:
        return f"answer {head.answer_id}"
    about = f" of answer {head.answer_id}" if head.answer_id else ""
    return f"posting {head.id} ({head.kind}{about})"
