"""A walk along the seals and past their end, a page of postings at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.audit.postings import PostingRules
from worker.ledger.sheets import TEXT_SUM_BYTES, Sheet, fetch_rows, posting_ids, sheets_of
from worker.proof.hashes import SIZE, Tree, node_hash
from worker.proof.leaves import game_of, leaf_of
from worker.records import Act
from worker.settlement.sealing import SEAL_POSTINGS, ChainEnd, seals_after
from worker.settlement.summaries import Closing

_LOWEST_ID, _HIGHEST_ID = -(2**63), 2**63 - 1


@dataclass(slots=True)
class Audit:
    answers: int = 0
    entries: int = 0
    unsealed: int = 0
    head: str | None = None  # the last seal's hash
    faults: list[str] = field(default_factory=list)


class _Sealed(NamedTuple):
    leaf: bytes
    text_sum: bytes
    secret: bytes


async def check_chain(
    connection: AsyncConnection,
    zone: ZoneInfo,
    closings: dict[date, Closing],
    known_head: bytes | None,
    most: int,
) -> Audit:
    audit, rules = Audit(), PostingRules(list(closings.values()))

    async def check_postings(after: int, through: int, sealed: dict[int, _Sealed] | None) -> None:
        while ids := await posting_ids(connection, after, through, SEAL_POSTINGS):
            for sheet in sheets_of(await fetch_rows(connection, ids, zone.key)):
                audit.answers += sheet.head.kind == Act.ANSWER
                audit.entries += len(sheet.entries)
                audit.unsealed += sealed is None
                audit.faults += (f"{_name(sheet)}: {f}" for f in _faults(sheet, rules, sealed))
            del audit.faults[most:]
            if (after := ids[-1]) == through:
                break
        audit.faults += (f"posting {id_}: was sealed, and has been removed" for id_ in sealed or ())

    end = ChainEnd(through=_LOWEST_ID)
    while seals := await seals_after(connection, end.number or _LOWEST_ID):
        start = end.through
        sealed: dict[int, _Sealed] = {}
        for seal in seals:
            audit.faults += (f"seal {seal.number}: {fault}" for fault in _seal_faults(seal, end))
            sealed |= _contents(seal)
            end = ChainEnd(seal.number, max(seal.through, end.through), seal.hash)
            audit.head = seal.hash.hex()
            known_head = None if seal.hash == known_head else known_head
        await check_postings(start, end.through, sealed)
    await check_postings(end.through, _HIGHEST_ID, None)
    if known_head is not None:
        audit.faults.insert(0, "the chain does not lead through the given head")
    return audit


def _seal_faults(seal: Any, previous: ChainEnd) -> Iterator[str]:
    count = len(seal.posting_ids)
    shape = (len(seal.leaves), len(seal.text_sums), seal.posting_ids[-1:])
    if seal.number != previous.number + 1:
        yield f"does not follow seal {previous.number}; one has been removed or renumbered"
    elif seal.hash != node_hash(previous.hash, Tree(seal.leaves).root):
        yield "its hash does not follow from its leaves and the seal before it"
    if shape != (count * SIZE, count * TEXT_SUM_BYTES, [seal.through]):
        yield "its list of postings has been changed"


def _contents(seal: Any) -> dict[int, _Sealed]:
    leaves, sums, secret = seal.leaves, seal.text_sums, seal.secret
    return {
        posting_id: _Sealed(
            leaves[at * SIZE : (at + 1) * SIZE],
            sums[at * TEXT_SUM_BYTES : (at + 1) * TEXT_SUM_BYTES],
            secret,
        )
        for at, posting_id in enumerate(seal.posting_ids)
        if type(posting_id) is int
    }


def _faults(sheet: Sheet, rules: PostingRules, sealed: dict[int, _Sealed] | None) -> Iterator[str]:
    """It takes the posting out of `sealed`, so that what is left there is missing."""
    game = game_of(sheet)
    yield from rules.faults(sheet, game)
    if sealed is None:
        return
    if (own := sealed.pop(sheet.head.id, None)) is None:
        yield "was inserted among postings that are sealed"
    elif own.leaf != leaf_of(sheet, game, own.secret, own.text_sum).hash:
        yield "has changed since it was sealed"
    elif sheet.head.text_sum not in (None, own.text_sum):
        yield "its key points have changed since they were sealed"


def _name(sheet: Sheet) -> str:
    head = sheet.head
    if head.kind == Act.ANSWER:
        return f"answer {head.answer_id}"
    about = f" of answer {head.answer_id}" if head.answer_id else ""
    return f"posting {head.id} ({head.kind}{about})"
