"""A walk along the seals, which checks their links and cuts the ledger into spans."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from worker.audit.postings import PostingRules
from worker.audit.spans import Audit, Sealed, Span
from worker.ledger.sheets import TEXT_SUM_BYTES
from worker.proof.hashes import SIZE, Tree, node_hash
from worker.settlement.sealing import ChainEnd, seals_after

_LOWEST_ID, _HIGHEST_ID = -(2**63), 2**63 - 1
SPAN_POSTINGS = 8192


async def walk_chain(
    connection: AsyncConnection, rules: PostingRules, known_head: bytes | None, audit: Audit
) -> AsyncIterator[Span]:
    """The spans cover every id. The chain's head and its own faults go into `audit`."""
    after, end = _LOWEST_ID, ChainEnd(through=_LOWEST_ID)
    sealed: Sealed = {}
    while seals := await seals_after(connection, _LOWEST_ID if audit.head is None else end.number):
        for seal in seals:
            audit.add(Audit(faults=[f"seal {seal.number}: {f}" for f in _faults(seal, end)]))
            sealed |= _contents(seal)
            end = ChainEnd(seal.number, max(seal.through, end.through), seal.hash)
            audit.head = seal.hash.hex()
            known_head = None if seal.hash == known_head else known_head
            if len(sealed) >= SPAN_POSTINGS:
                yield Span(after, end.through, sealed, rules)
                after, sealed = end.through, {}
    if known_head is not None:
        audit.faults.insert(0, "the chain does not lead through the given head")
    yield Span(after, end.through, sealed, rules)
    yield Span(end.through, _HIGHEST_ID, None, rules)


def _faults(seal: Any, previous: ChainEnd) -> Iterator[str]:
    count = len(seal.posting_ids)
    shape = (len(seal.leaves), len(seal.text_sums), seal.posting_ids[-1:])
    if seal.number != previous.number + 1:
        yield f"does not follow seal {previous.number}; one has been removed or renumbered"
    elif seal.hash != node_hash(previous.hash, Tree(seal.leaves).root):
        yield "its hash does not follow from its leaves and the seal before it"
    if shape != (count * SIZE, count * TEXT_SUM_BYTES, [seal.through]):
        yield "its list of postings has been changed"


def _contents(seal: Any) -> Sealed:
    leaves, sums, secret = seal.leaves, seal.text_sums, seal.secret
    return {
        posting_id: (
            leaves[at * SIZE : (at + 1) * SIZE],
            sums[at * TEXT_SUM_BYTES : (at + 1) * TEXT_SUM_BYTES],
            secret,
        )
        for at, posting_id in enumerate(seal.posting_ids)
        if type(posting_id) is int
    }
