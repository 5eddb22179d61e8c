"""Moving what a held domain has earned to those who are now known to have owned its pages."""

from collections.abc import AsyncIterator, Iterable
from datetime import date
from itertools import groupby
from typing import Any

from sqlalchemy import func, select, text

from worker.credit.payees import page_of
from worker.credit.registry import Registry
from worker.ledger.balances import Balance
from worker.ledger.journal import write
from worker.ledger.sums import current
from worker.ledger.tables import month_sums
from worker.records import JUDGED, Account, Act, Kind
from worker.settlement.books import Books
from worker.settlement.shares import Judged, Passed, Share, carry_pool_money, moving

_PAGE = 2000
_REASON = "claimed in the registry"

_POSTINGS = text("""
    SELECT posting_id FROM entries
    WHERE account = :domain AND account <> '' AND account_kind = 'unclaimed'
        AND posting_id > :after AND posting_id <= :through
    ORDER BY posting_id LIMIT :most
""")
_STILL_HELD = text("""
    SELECT posting_id, answer_id, coalesce(earned_in, month) AS earned_in, currency,
        occurred_at, position, url, credits, amount
    FROM source_credits AS source
    JOIN postings ON postings.id = posting_id JOIN answers ON answers.id = answer_id
    WHERE posting_id = ANY(:ids) AND account = :domain AND account_kind = 'unclaimed'
        AND (credits <> 0 OR amount <> 0)
        AND NOT EXISTS (
            SELECT FROM moves WHERE judged = source.posting_id AND position = source.position
            OFFSET 0)
    ORDER BY posting_id
""")


async def claim(
    books: Books, registry: Registry, domains: Iterable[str], only_month: date | None = None
) -> dict[str, Balance]:
    """What each provider got, with pool money. A share moves once, so this is safe to repeat."""
    claimed: dict[str, Balance] = {}
    passed = Passed()
    async for domain, rows in _held(books, set(domains), only_month):
        held = Account(Kind.UNCLAIMED, domain)
        drafts = []
        for judged, own in groupby(rows, key=lambda row: Judged(*row[:4])):
            moves = []
            for row in own:
                if (page := page_of(row.url)) and (owner := registry.owner_at(row[4], page)):
                    share = Share(row.position, held, row.credits, int(row.amount))
                    moves.append((share, Account(Kind.PROVIDER, owner)))
                    amounts = {row.currency: share.amount} if share.amount else {}
                    claimed.setdefault(owner, Balance()).add(Balance(share.credits, amounts))
            if moves:
                drafts.append(moving(books, Act.CLAIM, judged, moves, _REASON, passed))
        await write(books.connection, drafts)
    for entry in await carry_pool_money(books, passed, _REASON):
        if entry.account.kind is Kind.PROVIDER:
            claimed[entry.account.name].add(Balance(0, {str(entry.currency): entry.amount}))
    return claimed


async def _held(
    books: Books, domains: set[str], only_month: date | None
) -> AsyncIterator[tuple[str, list[Any]]]:
    connection = books.connection
    sums = (await current(connection, month_sums)).c
    earning = (
        select(sums.account, func.min(sums.first_posting))
        .where(sums.account_kind == Kind.UNCLAIMED, sums.kind.in_(JUDGED))
        .group_by(sums.account)
    )
    if only_month:
        earning = earning.where(sums.month == only_month)
    through = await connection.scalar(text("SELECT max(id) FROM postings"))
    for domain, first in sorted((await connection.execute(earning)).all()):
        page = {"domain": domain, "after": first - 1, "through": through, "most": _PAGE}
        while domain in domains and (ids := (await connection.scalars(_POSTINGS, page)).all()):
            rows = await connection.execute(_STILL_HELD, {"ids": ids, "domain": domain})
            yield domain, list(rows)
            page["after"] = ids[-1]
