"""Sealing committed postings into the hash chain, behind the workers that post them."""

import asyncio
import secrets
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import func, insert, literal, select, text
from sqlalchemy.dialects.postgresql import aggregate_order_by
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Halt
from worker.ledger.database import Database
from worker.ledger.sheets import TEXT_SUM_BYTES, posting_ids, read_sheets
from worker.ledger.sums import add_to_sums
from worker.ledger.tables import postings, seals
from worker.proof.hashes import GENESIS, Tree, node_hash
from worker.proof.leaves import game_of, leaf_of
from worker.settlement.books import lock_books

SEAL_POSTINGS = 512
NO_TEXT = bytes(TEXT_SUM_BYTES)
_SEALS_IN_A_COMMIT = 32
# Or on a busy machine the same work could time out, and roll back, for ever.
_COMMIT_AFTER_S = 10
_LOOK_EVERY_S = 0.02

# An insert holds this lock from before it draws an id until it commits or rolls back.
_WRITERS = text("""
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = 'postings'::regclass AND mode = 'RowExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND pid IS DISTINCT FROM pg_backend_pid()
""")


class ChainEnd(NamedTuple):
    number: int = 0
    through: int = 0
    hash: bytes = GENESIS


async def seal(database: Database) -> ChainEnd:
    """Everything that was committed before this call."""
    # Before the lock: a writer that is waited for may be about to ask for it.
    horizon = await database.persist(settled_horizon)
    end = await database.persist(chain_end)

    async def seal_some(connection: AsyncConnection) -> ChainEnd:
        await lock_books(connection)
        return await seal_up_to(connection, horizon)

    while end.through < horizon:
        end = await database.persist(seal_some)
    return end


async def is_all_sealed(connection: AsyncConnection) -> bool:
    newest = await connection.scalar(select(func.max(postings.c.id))) or 0
    return (await chain_end(connection)).through >= newest


async def chain_end(connection: AsyncConnection) -> ChainEnd:
    query = select(seals.c.number, seals.c.through, seals.c.hash).order_by(seals.c.number.desc())
    return ChainEnd(*(await connection.execute(query.limit(1))).first() or ())


async def seals_after(connection: AsyncConnection, number: int) -> Sequence[Any]:
    """The next few, whole."""
    query = select(seals).where(seals.c.number > number).order_by(seals.c.number)
    return (await connection.execute(query.limit(_SEALS_IN_A_COMMIT))).all()


async def settled_horizon(connection: AsyncConnection) -> int:
    """An id up to which no posting can still appear. Ids do not commit in their order."""
    horizon = await connection.scalar(select(func.max(postings.c.id))) or 0
    writers = set(await connection.scalars(_WRITERS))
    while writers:
        await asyncio.sleep(_LOOK_EVERY_S)
        writers &= set(await connection.scalars(_WRITERS))
    return horizon


async def seal_up_to(connection: AsyncConnection, horizon: int) -> ChainEnd:
    """A bounded part of the way. The books must be locked."""
    start = end = await chain_end(connection)
    if start.through >= horizon:
        return end
    ids = await posting_ids(connection, start.through, horizon, SEAL_POSTINGS * _SEALS_IN_A_COMMIT)
    if not ids:
        raise Halt(f"posting {horizon} has been removed; run `maxshapley verify`")
    deadline = time.monotonic() + _COMMIT_AFTER_S
    for at in range(0, len(ids), SEAL_POSTINGS):
        own = ids[at : at + SEAL_POSTINGS]
        secret = secrets.token_bytes()
        leaves, text_sums = await _leaves(connection, own, secret)
        end = ChainEnd(end.number + 1, own[-1], node_hash(end.hash, Tree(leaves).root))
        await connection.execute(
            insert(seals).values(
                **end._asdict(), secret=secret, posting_ids=own, leaves=leaves, text_sums=text_sums
            )
        )
        if time.monotonic() > deadline:
            break
    await add_to_sums(connection, start.through, end.through)
    return end


async def _leaves(
    connection: AsyncConnection, ids: list[int], secret: bytes
) -> tuple[bytes, bytes]:
    leaves, text_sums = [], []
    for sheet in await read_sheets(connection, ids):
        text_sums.append(sheet.head.text_sum or NO_TEXT)
        leaves.append(leaf_of(sheet, game_of(sheet), secret, text_sums[-1]).hash)
    return b"".join(leaves), b"".join(text_sums)


async def chain_tree(connection: AsyncConnection, first_seal: int, last_seal: int) -> Tree:
    """Over these seals' hashes. Its root is what a month's statements are signed with."""
    in_order = func.string_agg(seals.c.hash, aggregate_order_by(literal(b""), seals.c.number))
    hashes = select(in_order).where(seals.c.number.between(first_seal, last_seal))
    return Tree(await connection.scalar(hashes) or b"")
