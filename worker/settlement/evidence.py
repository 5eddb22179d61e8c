"""The evidence behind a statement: the payee's postings, each with its path to the root."""

from array import array
from bisect import bisect_left
from collections.abc import AsyncIterator
from datetime import date
from typing import Any, Self

from sqlalchemy import select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.sheets import TEXT_SUM_BYTES, read_sheets
from worker.ledger.tables import seals
from worker.proof.hashes import GENESIS, Tree, step
from worker.proof.leaves import game_of, leaf_of
from worker.records import Account
from worker.settlement.sealing import chain_tree
from worker.settlement.summaries import Closing, closing_of

_PAGE = 500
# Every payee's file goes over the same seals. This many postings' trees are kept, at 80 bytes each.
_POSTINGS_KEPT = 2_000_000
_OVERHEAD = 10  # of a seal, in postings

_POSTINGS = text("""
    SELECT posting_id FROM entries
    WHERE account = :name AND account <> '' AND account_kind = :kind
        AND posting_id > :after AND posting_id <= :through
        AND (SELECT month FROM postings WHERE id = posting_id) = :month
    ORDER BY posting_id LIMIT :most
""")


class _Seal:
    def __init__(self, row: Any) -> None:
        self.secret, self.text_sums = row.secret, row.text_sums
        self.posting_ids = array("q", row.posting_ids)
        self.tree = Tree(row.leaves)


class Evidence:
    """For any payee of one closed month."""

    def __init__(
        self, connection: AsyncConnection, closing: Closing, chain: Tree, ends: list[Any]
    ) -> None:
        self._connection = connection
        self._closing = closing
        self._chain = chain
        self._ends = ends  # of the seal before the month's first, and of each of the month's
        self._kept: dict[int, _Seal] = {}
        self._room = _POSTINGS_KEPT

    @classmethod
    async def of(cls, connection: AsyncConnection, month: date) -> Self:
        closing = await closing_of(connection, month)
        first, last = closing.first_seal, closing.last_seal
        query = select(seals.c.through, seals.c.hash).where(seals.c.number.between(first - 1, last))
        ends = [tuple(row) for row in await connection.execute(query.order_by(seals.c.number))]
        start = [(0, GENESIS)] if first == 1 else []
        return cls(connection, closing, await chain_tree(connection, first, last), [*start, *ends])

    async def lines(self, account: Account) -> AsyncIterator[dict[str, Any]]:
        page = {"name": account.name, "kind": account.kind, "month": self._closing.month}
        page |= {"after": self._ends[0][0], "through": self._closing.posting_id, "most": _PAGE}
        while ids := (await self._connection.scalars(_POSTINGS, page)).all():
            page["after"] = ids[-1]
            places = [bisect_left(self._ends, (posting_id,)) - 1 for posting_id in ids]
            own_seals = await self._seals(set(places))
            sheets = await read_sheets(self._connection, ids)
            for sheet, place in zip(sheets, places, strict=True):
                seal = own_seals[place]
                index = bisect_left(seal.posting_ids, sheet.head.id)
                text_sum = seal.text_sums[index * TEXT_SUM_BYTES :][:TEXT_SUM_BYTES]
                leaf = leaf_of(sheet, game_of(sheet), seal.secret, text_sum)
                if leaf.hash != seal.tree.leaf(index):
                    raise Refused(f"posting {sheet.head.id} has changed; run `maxshapley verify`")
                own = [part["account"] for part in leaf.parts].index(list(account))
                to_seal = [*seal.tree.path(index), step("L", self._ends[place][1])]
                yield {
                    "shown": leaf.shown,
                    "part": leaf.parts[own],
                    "salt": leaf.salts[own],
                    "commitments": leaf.commitments,
                    "path": [*to_seal, *self._chain.path(place)],
                }

    async def _seals(self, places: set[int]) -> dict[int, _Seal]:
        found = {place: self._kept[place] for place in places if place in self._kept}
        first = self._closing.first_seal
        if missing := [first + place for place in places - found.keys()]:
            for row in await self._connection.execute(
                select(seals).where(seals.c.number.in_(missing))
            ):
                found[row.number - first] = seal = _Seal(row)
                # The first ones stay: the files go in circles, so whatever is dropped is next.
                if self._room > 0:
                    self._kept[row.number - first] = seal
                    self._room -= len(seal.posting_ids) + _OVERHEAD
        return found
