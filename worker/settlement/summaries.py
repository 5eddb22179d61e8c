"""A month's summary for each payee: the part of a statement that is signed."""

from base64 import b64encode
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import ColumnElement, Text, cast, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.balances import PAYEES
from worker.ledger.sums import current
from worker.ledger.tables import closings, month_sums
from worker.months import month_text
from worker.proof.statement import FORMAT, balances_of
from worker.records import Account, Kind, decimal_text

Summary = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Closing:
    month: date
    posting_id: int
    pool: int
    currency: str | None
    credits: int  # of all who share the pool
    first_seal: int  # the first that holds a posting of the month
    last_seal: int
    root: bytes  # of the seals from the first to the last
    public_key: bytes


async def all_closings(connection: AsyncConnection) -> dict[date, Closing]:
    rows: Any = await connection.execute(select(closings).order_by(closings.c.month))
    return {
        month: Closing(month, posting_id, int(pool), currency, int(credits), *rest)
        for month, posting_id, pool, currency, credits, *rest in rows
    }


async def closing_of(connection: AsyncConnection, month: date) -> Closing:
    closed = await all_closings(connection)
    if month in closed:
        return closed[month]
    if later := [month_text(other) for other in closed if other > month]:
        raise Refused(f"{month_text(month)} had no entries, and was closed with {later[0]}")
    raise Refused(f"{month_text(month)} has not been closed")


async def summaries(
    connection: AsyncConnection,
    month: date,
    zone: ZoneInfo,
    closing: Closing | None,
    only: str | None = None,
) -> Iterator[tuple[Account, Summary]]:
    """For each provider with entries or a balance, and each held domain with entries.

    The payee's and the payer's names are for the caller to add.
    """
    sums = (await current(connection, month_sums)).c
    payee = (sums.account_kind, sums.account)
    mine: ColumnElement[bool] = sums.account_kind.in_(PAYEES)
    if only is not None:
        mine &= sums.account == only
    totals = [cast(func.sum(sums[name]), Text) for name in ("postings", "credits", "amount")]

    lines: dict[tuple[str, str], list[Summary]] = defaultdict(list)
    keys = (*payee, sums.earned_in, sums.kind, sums.currency)
    query = select(*keys, *totals).where(mine, sums.month == month).group_by(*keys).order_by(*keys)
    rows: Any = (await connection.execute(query)).all()
    for account_kind, name, earned_in, kind, currency, postings, credits, amount in rows:
        lines[account_kind, name].append(
            {
                "kind": kind,
                "earned_in": month_text(earned_in),
                "postings": int(postings),
                "credits": decimal_text(int(credits)),
                "amount": decimal_text(int(amount)),
                "currency": currency or None,
            }
        )

    openings: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    earlier = select(*payee, sums.currency, totals[-1]).where(mine, sums.month < month)
    earlier = earlier.group_by(*payee, sums.currency).having(func.sum(sums.amount) != 0)
    for account_kind, name, currency, amount in await connection.execute(earlier):
        if account_kind == Kind.PROVIDER or (account_kind, name) in lines:
            openings[account_kind, name][currency] = int(amount)

    common = {"format": FORMAT, "month": month_text(month), "time_zone": zone.key}
    common |= _facts(closing)
    pools = {month_text(m): _pool(c) for m, c in (await all_closings(connection)).items() if c.pool}

    def earlier_pools(own: list[Summary]) -> Summary:
        months = sorted({line["earned_in"] for line in own} - {month_text(month)})
        return {"earlier_pools": {m: pools[m] for m in months if m in pools}}

    return (
        (
            Account(Kind(key[0]), key[1]),
            common
            | {"provider": key[1], "account_kind": key[0], "lines": lines[key]}
            | earlier_pools(lines[key])
            | balances_of(month_text(month), openings[key], lines[key]),
        )
        for key in sorted(lines.keys() | openings.keys())
    )


def _facts(closing: Closing | None) -> Summary:
    if closing is None:
        return {"closed": False, "pool": None}
    return {
        "closed": True,
        "pool": _pool(closing) if closing.pool else None,
        "root": closing.root.hex(),
        "public_key": b64encode(closing.public_key).decode(),
    }


def _pool(closing: Closing) -> Summary:
    return {
        "amount": decimal_text(closing.pool),
        "currency": closing.currency,
        "credits": decimal_text(closing.credits),
    }
