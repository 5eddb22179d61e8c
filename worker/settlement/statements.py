"""One payee's statement: the month's summary, with its single items and its URLs."""

from base64 import b64encode
from datetime import date
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger import tables
from worker.ledger.schema import time_zone
from worker.ledger.sums import current
from worker.months import month_text
from worker.proof.statement import ITEMISED, item_of
from worker.records import Account, Kind
from worker.settlement.books import first_open_month
from worker.settlement.providers import payee_names
from worker.settlement.summaries import Summary, closing_of, summaries
from worker.settlement.url_lines import urls_json

# From the first posting of a statement's line, for as many as the line has.
_ITEMS = text("""
    SELECT id AS posting, kind, to_char(earned_in, 'YYYY-MM') AS earned_in,
        CASE kind WHEN 'adjustment' THEN reason END AS reason, amount, currency
    FROM postings JOIN entries ON posting_id = id
    WHERE answer_id IS NULL AND kind = :kind AND earned_in = :earned_in AND month = :month
        AND account = :name AND account_kind = :account_kind AND posting_id >= :first
        AND id >= :first
    ORDER BY id LIMIT :count
""")


class Statement(NamedTuple):
    fields: Summary  # all but the URLs
    urls_json: bytes


async def signed_summaries(
    connection: AsyncConnection, month: date
) -> dict[Account, tuple[bytes, bytes]]:
    """Each with its signature, as stored."""
    query = select(tables.statements).where(tables.statements.c.month == month)
    return {
        Account(row.account_kind, row.account): (row.summary, row.signature)
        for row in await connection.execute(query)
    }


def signed_summary(summary: bytes, signature: bytes) -> Summary:
    return {**from_json(summary), "signature": b64encode(signature).decode()}


async def month_summary(
    connection: AsyncConnection, month: date, name: str, held: bool = False
) -> Summary:
    """Signed if the month is closed. Of a provider and a domain with one name, `held` picks."""
    if month < await first_open_month(connection):
        stored = tables.statements.c
        query = select(stored.account_kind, stored.summary, stored.signature)
        query = query.where(stored.month == month, stored.account == name)
        for own_kind, summary, signature in await connection.execute(
            query.order_by(stored.account_kind)
        ):
            if own_kind == Kind.UNCLAIMED or not held:
                return signed_summary(summary, signature)
        await closing_of(connection, month)
    else:
        zone = await time_zone(connection)
        for account, summary in await summaries(connection, month, zone, None, only=name):
            if account.kind is Kind.UNCLAIMED or not held:
                names = await payee_names(connection, only=name)
                return summary | {"name": names.get(account, name), "payer": None}
    raise Refused(f"{name} has no entries and no balance in {month_text(month)}")


async def statement(
    connection: AsyncConnection, month: date, name: str, held: bool = False
) -> Statement:
    return await completed(connection, month, await month_summary(connection, month, name, held))


async def completed(connection: AsyncConnection, month: date, summary: Summary) -> Statement:
    """A closed month is all sealed, so later postings are not read for it."""
    account, closed = account_of(summary), summary["closed"]
    has_items = any(line["kind"] in ITEMISED for line in summary["lines"])
    items = await _items(connection, month, account, closed) if has_items else []
    urls = await urls_json(connection, month, account, closed)
    return Statement(summary | {"items": items}, urls)


def account_of(summary: Summary) -> Account:
    return Account(Kind(summary["account_kind"]), summary["provider"])


async def _items(
    connection: AsyncConnection, month: date, account: Account, closed: bool
) -> list[Summary]:
    sums = (tables.month_sums if closed else await current(connection, tables.month_sums)).c
    lines = (
        select(sums.kind, sums.earned_in, func.min(sums.first_posting), func.sum(sums.postings))
        .where(sums.account == account.name, sums.account_kind == account.kind)
        .where(sums.month == month, sums.kind.in_(ITEMISED))
        .group_by(sums.kind, sums.earned_in)
    )
    items = []
    for kind, earned_in, first, count in (await connection.execute(lines)).all():
        own = {"name": account.name, "account_kind": account.kind, "month": month}
        line = {"kind": kind, "earned_in": earned_in, "first": first, "count": int(count)}
        for row in await connection.execute(_ITEMS, own | line):
            items.append(item_of(row._asdict(), account.name, int(row.amount), row.currency))
    return sorted(items, key=lambda item: item["posting"])
