"""A provider's statements, and the postings behind their lines."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter
from sqlalchemy import exists, func, select, text, union
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.balances import PAYEES
from worker.ledger.sums import current
from worker.ledger.tables import closings, month_sums, statements
from worker.months import month_text
from worker.queries.paging import PAGE_ITEMS, Page, Serial, Units, key_of, page_of
from worker.records import Act, Kind
from worker.settlement.books import first_open_month

_MONTH = TypeAdapter(date)
# The last posting shown, and how many have been shown.
_PLACE = TypeAdapter(tuple[Serial, Serial])
_LINE = """
    month = :month AND kind = coalesce(:kind, kind)
    AND coalesce(earned_in, month) = coalesce(:earned_in, earned_in, month)
"""
_ACCOUNT = "account = :provider AND account <> '' AND account_kind = :account_kind"
_CURRENCY = "coalesce(currency, '') = coalesce(:currency, currency, '')"
# OFFSET 0 fixes which table leads. Answers are most of an account's entries, so its index is read
# in order; with any other filter on it, the planner expects few rows and sorts them all.
_FROM_ENTRIES = f"""
    entries, LATERAL (
        SELECT * FROM postings WHERE id = posting_id AND {_LINE} AND {_CURRENCY} OFFSET 0
    ) AS posting
    WHERE {_ACCOUNT} AND posting_id > :after ORDER BY posting_id
"""
# Other kinds are few, and partial indexes find them without reading the account.
_FROM_POSTINGS = f"""
    (SELECT * FROM postings WHERE {_LINE} AND id > :after
        AND (answer_id IS NULL OR kind <> 'answer' AND answer_id IS NOT NULL) ORDER BY id
    ) AS posting, LATERAL (
        SELECT * FROM entries WHERE posting_id = id AND {_ACCOUNT} AND {_CURRENCY} OFFSET 0
    ) AS entry ORDER BY id
"""
_POSTINGS = """
    SELECT id, kind,
        CASE kind WHEN 'pool' THEN (SELECT answer_id FROM postings WHERE id = page.corrects)
            ELSE answer_id END AS answer_id,
        coalesce(earned_in, month) AS earned_in, credits, amount, currency,
        -- Any other reason may name a rival.
        CASE kind WHEN 'adjustment' THEN reason END AS reason,
        (SELECT occurred_at FROM answers WHERE answers.id = answer_id),
        ARRAY(
            SELECT ARRAY[url, encode(digest, 'hex')] FROM source_credits AS source
            WHERE source.posting_id = CASE WHEN kind IN ('answer', 'rejudgement')
                    THEN page.id ELSE corrects END
                AND (source.credits <> 0 OR source.amount <> 0)
                AND CASE WHEN kind IN ('answer', 'rejudgement')
                    THEN (source.account, source.account_kind) = (page.account, page.account_kind)
                    ELSE position IN (
                        SELECT position FROM moves WHERE moves.posting_id = page.id
                            AND (page.account, page.account_kind)
                                IN ((giver, giver_kind), (taker, taker_kind))) END
            ORDER BY position) AS sources
    FROM (SELECT * FROM {tables} LIMIT :most) AS page ORDER BY id
"""


@dataclass(frozen=True, slots=True)
class Line:
    """A statement's line. What is None is not asked for, so a month alone is all its lines."""

    month: date
    kind: Act | None = None
    earned_in: date | None = None
    currency: str | None = None  # "" for credits without money
    held: bool = False  # the held domain, where a provider has the same name


class LinePosting(BaseModel):
    posting: int
    kind: Act
    answer_id: str | None = Field(
        description="Null for an adjustment, a payout, and pool money that no one answer moved."
    )
    occurred_at: datetime | None
    earned_in: str
    credits: Units
    amount: Units
    currency: str | None
    urls: list[str] = Field(description="The provider's own.")
    reason: str | None = Field(description="Of an adjustment only.")
    sources: list[tuple[str | None, str]] = Field(exclude=True)  # each one's URL and digest


class StatementMonth(BaseModel):
    month: str
    closed: bool


async def statement_months(
    connection: AsyncConnection, provider: str, after: str | None = None, limit: int | None = None
) -> Page[StatementMonth]:
    """The newest first."""
    sums = (await current(connection, month_sums)).c
    signed = exists().where(
        statements.c.month == closings.c.month, statements.c.account == provider
    )
    months = union(
        select(sums.month).where(sums.account == provider, sums.account_kind.in_(PAYEES)),
        select(closings.c.month).where(signed),
    )
    first_open = await first_open_month(connection)
    before = key_of(after, _MONTH) if after else date.max
    return page_of(
        sorted((own for own in await connection.scalars(months) if own < before), reverse=True),
        limit,
        lambda month: StatementMonth(month=month_text(month), closed=month < first_open),
        lambda month: month,
    )


async def behind_line(
    connection: AsyncConnection,
    provider: str,
    line: Line,
    after: str | None = None,
    limit: int = PAGE_ITEMS,
) -> Page[LinePosting]:
    """In the order of posting. They add up to the line, and a provider may see all of each."""
    last, shown = key_of(after, _PLACE) if after else (0, 0)
    account_kind, first, count = await _extent(connection, provider, line)
    query = _POSTINGS.format(
        tables=_FROM_ENTRIES if line.kind in (None, Act.ANSWER) else _FROM_POSTINGS
    )
    asked = {name: getattr(line, name) for name in ("month", "kind", "earned_in", "currency")}
    # Asking for no more than are left keeps the last page from reading all later months.
    bounds = {"after": max(last, first - 1), "most": max(0, min(limit + 1, count - shown))}
    account = {"provider": provider, "account_kind": account_kind}
    rows = await connection.execute(text(query), asked | bounds | account)
    return page_of(rows.all(), limit, _posting, lambda row: (row.id, shown + limit))


async def _extent(connection: AsyncConnection, provider: str, line: Line) -> tuple[str, int, int]:
    """The account's kind, the line's first posting, and how many it has."""
    sums = (await current(connection, month_sums)).c
    query = select(
        sums.account_kind,
        sums.kind,
        sums.earned_in,
        sums.currency,
        func.min(sums.first_posting).label("first"),
        func.sum(sums.postings).label("postings"),
    ).where(sums.account == provider, sums.account_kind.in_(PAYEES), sums.month == line.month)
    rows = (await connection.execute(query.group_by(*query.selected_columns[:4]))).all()
    # As on a statement, a provider comes before a held domain of the same name.
    is_provider = not line.held and (
        any(row.account_kind == Kind.PROVIDER for row in rows)
        or await _has_opening_balance(connection, sums, provider, line.month)
    )
    kind = Kind.PROVIDER if is_provider else Kind.UNCLAIMED
    wanted = (kind, line.kind, line.earned_in, line.currency)
    own = [row for row in rows if all(w in (None, v) for w, v in zip(wanted, row, strict=False))]
    return kind, min((row.first for row in own), default=0), sum(int(row.postings) for row in own)


async def _has_opening_balance(
    connection: AsyncConnection, sums: Any, provider: str, month: date
) -> bool:
    """A provider then has a statement, though it has no entries in the month."""
    earlier = select(sums.currency).where(
        sums.account == provider, sums.account_kind == Kind.PROVIDER, sums.month < month
    )
    owed = earlier.group_by(sums.currency).having(func.sum(sums.amount) != 0)
    return bool(await connection.scalar(select(owed.exists())))


def _posting(row: Any) -> LinePosting:
    fields = row._asdict() | {"posting": row.id, "earned_in": month_text(row.earned_in)}
    return LinePosting(**fields, urls=[url for url, _ in row.sources if url])
