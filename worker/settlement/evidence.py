"""The evidence behind a statement: the payee's postings, each with its path to the root."""

from bisect import bisect_left
from collections.abc import AsyncIterator
from datetime import date
from typing import Any, Self

from orjson import OPT_APPEND_NEWLINE, dumps
from sqlalchemy import select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.sheets import TEXT_SUM_BYTES, read_sheets
from worker.ledger.tables import seals
from worker.proof.hashes import GENESIS, Tree, step
from worker.proof.leaves import Leaf, game_of, leaf_of
from worker.records import Account
from worker.settlement.sealing import chain_tree
from worker.settlement.summaries import Closing, closing_of

_PAGE = 500

_OF_ONE = text("""
    SELECT posting_id FROM entries
    WHERE account = :name AND account <> '' AND account_kind = :kind
        AND posting_id > :after AND posting_id <= :through
        AND (SELECT month FROM postings WHERE id = posting_id) = :month
    ORDER BY posting_id LIMIT :most
""")
_OF_ALL = text("""
    SELECT id FROM postings WHERE id > :after AND id <= :through AND month = :month
    ORDER BY id LIMIT :most
""")


class Evidence:
    """For any payee of one closed month, as lines of JSON."""

    def __init__(
        self, connection: AsyncConnection, closing: Closing, chain: Tree, ends: list[Any]
    ) -> None:
        self._connection = connection
        self._closing = closing
        self._chain = chain
        self._ends = ends  # of the seal before the month's first, and of each of the month's

    @classmethod
    async def of(cls, connection: AsyncConnection, month: date) -> Self:
        closing = await closing_of(connection, month)
        first, last = closing.first_seal, closing.last_seal
        query = select(seals.c.through, seals.c.hash).where(seals.c.number.between(first - 1, last))
        ends = [tuple(row) for row in await connection.execute(query.order_by(seals.c.number))]
        start = [(0, GENESIS)] if first == 1 else []
        return cls(connection, closing, await chain_tree(connection, first, last), [*start, *ends])

    async def lines(self, account: Account) -> AsyncIterator[bytes]:
        after = 0
        while page := await self.page(account, after, _PAGE):
            after = max(page)
            for line in page.values():
                yield line

    async def page(self, account: Account, after: int, most: int) -> dict[int, bytes]:
        """The lines that follow the posting `after`, by their postings."""
        leaves = await self._leaves(_OF_ONE, after, most, name=account.name, kind=account.kind)
        return {
            leaf.shown["posting"]: _line(leaf, _payees(leaf).index(account), path)
            for leaf, path in leaves
        }

    async def all_lines(self) -> AsyncIterator[tuple[Account, bytes]]:
        """Every payee's, in one pass: a posting is read and hashed once, however many it pays."""
        after = 0
        while leaves := await self._leaves(_OF_ALL, after, _PAGE):
            for leaf, path in leaves:
                after = leaf.shown["posting"]
                for own, account in enumerate(_payees(leaf)):
                    yield account, _line(leaf, own, path)

    async def _leaves(
        self, query: Any, after: int, most: int, **whose: str
    ) -> list[tuple[Leaf, list[str]]]:
        """Each with its path to the root, in the order of posting."""
        asked = {"month": self._closing.month, "most": most, **whose}
        asked |= {"after": max(after, self._ends[0][0]), "through": self._closing.posting_id}
        if not (ids := (await self._connection.scalars(query, asked)).all()):
            return []
        places = [bisect_left(self._ends, (posting_id,)) - 1 for posting_id in ids]
        own_seals = await self._seals(set(places))
        leaves = []
        for sheet, place in zip(await read_sheets(self._connection, ids), places, strict=True):
            seal, tree, onward = own_seals[place]
            index = bisect_left(seal.posting_ids, sheet.head.id)
            text_sum = seal.text_sums[index * TEXT_SUM_BYTES :][:TEXT_SUM_BYTES]
            leaf = leaf_of(sheet, game_of(sheet), seal.secret, text_sum)
            if leaf.hash != tree.leaf(index):
                raise Refused(f"posting {sheet.head.id} has changed; run `maxshapley verify`")
            leaves.append((leaf, tree.path(index) + onward))
        return leaves

    async def _seals(self, places: set[int]) -> dict[int, tuple[Any, Tree, list[str]]]:
        """Each with its tree, and the path from there to the month's root."""
        first = self._closing.first_seal
        query = select(seals).where(seals.c.number.in_([first + place for place in places]))
        found = {}
        for seal in await self._connection.execute(query):
            place = seal.number - first
            onward = [step("L", self._ends[place][1]), *self._chain.path(place)]
            found[place] = seal, Tree(seal.leaves), onward
        return found


def _payees(leaf: Leaf) -> list[Account]:
    return [Account._make(part["account"]) for part in leaf.parts]


def _line(leaf: Leaf, own: int, path: list[str]) -> bytes:
    line = {
        "shown": leaf.shown,
        "part": leaf.parts[own],
        "salt": leaf.salts[own],
        "commitments": leaf.commitments,
        "path": path,
    }
    return dumps(line, option=OPT_APPEND_NEWLINE)
