"""Pools, and closing a month: its pool is split, its postings sealed and its statements signed."""

from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime
from itertools import islice

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import delete, func, insert, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.credit.allocation import allocate
from worker.credit.registry import Registry
from worker.errors import Refused
from worker.ledger import tables
from worker.ledger.database import driver_of
from worker.ledger.journal import Draft, transfer, write
from worker.ledger.sums import current
from worker.months import month_after, month_text, start_of
from worker.proof.signing import signed_form
from worker.records import FUNDING, Account, Act, Kind, decimal_text
from worker.settlement.books import Books
from worker.settlement.claims import claim
from worker.settlement.importing import domains_of
from worker.settlement.providers import all_matches, payee_names
from worker.settlement.sealing import chain_end, chain_tree, seal_up_to, settled_horizon
from worker.settlement.summaries import Closing, all_closings, summaries

_ROWS_AT_ONCE = 5000
# In the order in which posting takes them, so that neither can deadlock the other.
_LOCK_MONTHS = text("""
    SELECT count(pg_advisory_xact_lock(month_lock(month::date)))
    FROM generate_series(CAST(:first AS timestamp), CAST(:last AS timestamp), '1 month') AS month
""")


@dataclass(frozen=True, slots=True)
class PoolSplit:
    amount: int
    currency: str | None
    credits: dict[Account, int]
    parts: dict[Account, int]


async def set_pool(books: Books, month: date, amount: int, currency: str) -> None:
    """It replaces any earlier one. Zero means none."""
    if amount < 0:
        raise Refused("a pool cannot be negative")
    if month < books.first_open:
        raise Refused(f"{month_text(month)} is closed")
    await books.connection.execute(delete(tables.pools).where(tables.pools.c.month == month))
    if amount:
        pool = insert(tables.pools).values(month=month, amount=amount, currency=currency)
        await books.connection.execute(pool)


async def list_months(connection: AsyncConnection) -> list[dict[str, str | None]]:
    closed = await all_closings(connection)
    pools = {row.month: row for row in await connection.execute(select(tables.pools))}
    return [
        {
            "month": month_text(month),
            "state": "closed" if month in closed else "open",
            "pool": decimal_text(int(pools[month].amount) if month in pools else 0),
            "currency": pools[month].currency if month in pools else None,
        }
        for month in sorted(closed.keys() | pools.keys())
    ]


def require_ended(books: Books, month: date) -> None:
    if datetime.now(UTC) < start_of(month_after(month), books.zone):
        raise Refused(f"{month_text(month)} has not ended in {books.zone}")


async def require_next(books: Books, month: date) -> None:
    if (earlier := await books.first_in_use()) < month:
        raise Refused(f"close {month_text(earlier)} first: months close in their order")


async def stop_posting(books: Books, month: date) -> None:
    """Wait for those who are posting into it. Later ones wait for this transaction."""
    await books.connection.execute(_LOCK_MONTHS, {"first": books.first_open, "last": month})


async def split_pool(books: Books, month: date) -> PoolSplit:
    connection = books.connection
    # An answer that was in flight during an import may have been posted as held.
    matches = await all_matches(connection)
    await claim(books, Registry(matches), domains_of(matches), only_month=month)

    sums = (await current(connection, tables.month_sums)).c
    payee = (sums.account, sums.account_kind)
    earned = (
        select(*payee, func.sum(sums.credits))
        .where(sums.month == month, sums.earned_in == month, sums.account != "")
        .group_by(*payee)
        .having(func.sum(sums.credits) > 0)
        .order_by(*payee)
    )
    rows = await connection.execute(earned)
    credits = {Account(Kind(kind), name): int(total) for name, kind, total in rows}
    pool = select(tables.pools.c.amount, tables.pools.c.currency)
    found = (await connection.execute(pool.where(tables.pools.c.month == month))).first()
    amount, currency = (int(found.amount), found.currency) if found else (0, None)
    if amount and not credits:
        raise Refused(f"no provider has a credit in {month_text(month)}; set its pool to 0")
    parts = allocate(amount, list(credits.values()))
    return PoolSplit(amount, currency, credits, dict(zip(credits, parts, strict=True)))


async def require_same_key(books: Books, key: Ed25519PrivateKey) -> None:
    """A command on another machine would make a key of its own, which no publisher holds."""
    for last in list((await all_closings(books.connection)).values())[-1:]:
        if last.public_key != key.public_key().public_bytes_raw():
            raise Refused(
                f"{month_text(last.month)} was signed with another key;"
                " set MAXSHAPLEY_SIGNING_KEY_FILE, or give --new-key"
            )


async def finish(
    books: Books,
    month: date,
    split: PoolSplit,
    key: Ed25519PrivateKey,
    payer: str | None,
    outstanding: str,
) -> int:
    """Post the split and close the month. Returns the number of statements."""
    connection = books.connection
    drafts = [
        Draft(Act.POOL, month, month, transfer(FUNDING, account, part, str(split.currency)))
        for account, part in split.parts.items()
        if part
    ]
    # In the posting, the key is sealed.
    public_key = key.public_key().public_bytes_raw()
    reason = f"signed by {public_key.hex()}, with {outstanding} outstanding"
    *_, posting_id = await write(
        connection, [*drafts, Draft(Act.CLOSING, month, month, reason=reason)]
    )
    horizon = await settled_horizon(connection)
    end = await chain_end(connection)
    while end.through < posting_id:
        end = await seal_up_to(connection, horizon)

    sums, seals = tables.month_sums.c, tables.seals.c
    first = await connection.scalar(select(func.min(sums.first_posting)).where(sums.month == month))
    holding = select(seals.number).where(seals.through >= (first or posting_id))
    first_seal = (await connection.scalars(holding.order_by(seals.through).limit(1))).one()
    closing = Closing(
        month,
        posting_id,
        split.amount,
        split.currency,
        sum(split.credits.values()),
        first_seal,
        end.number,
        (await chain_tree(connection, first_seal, end.number)).root,
        public_key,
    )
    await connection.execute(insert(tables.closings).values(asdict(closing)))
    return await _sign_statements(books, closing, key, payer)


async def _sign_statements(
    books: Books, closing: Closing, key: Ed25519PrivateKey, payer: str | None
) -> int:
    names = await payee_names(books.connection)
    unsigned = await summaries(books.connection, closing.month, books.zone, closing)
    driver = await driver_of(books.connection)
    count = 0
    while some := list(islice(unsigned, _ROWS_AT_ONCE)):
        rows = []
        for account, summary in some:
            signed = signed_form(
                summary | {"name": names.get(account, account.name), "payer": payer}
            )
            rows.append((closing.month, account.name, account.kind, signed, key.sign(signed)))
        await driver.copy_records_to_table(tables.statements.name, records=rows)
        count += len(rows)
    return count
