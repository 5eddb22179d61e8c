"""The evidence behind a statement: the payee's postings, each with its path to the root."""

from array import array
from bisect import bisect_left
from collections.abc import AsyncIterator
from datetime import date
from typing import Any, Self

from sqlalchemy import select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.sheets import TEXT_SUM_BYTES, fetch_rows, sheets_of
from worker.ledger.tables import seals
from worker.months import month_text
from worker.proof.hashes import GENESIS, Tree, step
from worker.proof.leaves import game_of, leaf_of
from worker.records import Account
from worker.settlement.sealing import chain_tree
from worker.settlement.summaries import Closing, all_closings

_PAGE = 500
# About 60 kB each. Writing every payee's file goes over the same seals again and again.
_SEALS_KEPT = 2048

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
        self._seals: dict[int, _Seal] = {}

    @classmethod
    async def of(cls, connection: AsyncConnection, month: date) -> Self:
        if not (closing := (await all_closings(connection)).get(month)):
            raise Refused(f"{month_text(month)} has no evidence, since it has not been closed")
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
            await self._load(set(places))
            sheets = sheets_of(await fetch_rows(self._connection, ids))
            for sheet, place in zip(sheets, places, strict=True):
                seal = self._seals[place]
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

    async def _load(self, places: set[int]) -> None:
        if len(self._seals) > _SEALS_KEPT:
            self._seals.clear()
        first = self._closing.first_seal
        if missing := [first + place for place in places - self._seals.keys()]:
            rows = await self._connection.execute(select(seals).where(seals.c.number.in_(missing)))
            self._seals.update((row.number - first, _Seal(row)) for row in rows)
