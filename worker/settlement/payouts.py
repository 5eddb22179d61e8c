"""Payouts: what a closed month leaves due, in whole coins, and what became of it."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import exists, func, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger.journal import Draft, transfer, write
from worker.ledger.sums import current
from worker.ledger.tables import month_sums, postings
from worker.months import month_text
from worker.proof.statement import payout_id
from worker.records import FUNDING, Account, Act, Kind
from worker.settlement.books import Books, checked_reason
from worker.settlement.money import money_text, payable
from worker.settlement.providers import Provider, all_providers

UNDER_WAY = Account(Kind.PAYOUT)

# One that was paid may still be returned, which sorts after it.
_OUTCOME = """(SELECT max(kind) FROM postings AS outcome
    WHERE corrects = postings.id AND kind IN ('paid', 'returned'))"""
_PAYOUTS = text(f"""
    SELECT id, posted_at, account, -amount, currency, {_OUTCOME}
    FROM postings JOIN entries ON posting_id = id AND account_kind = 'provider'
    WHERE kind = 'payout' AND answer_id IS NULL AND earned_in = :month ORDER BY id
""")
_MONTH_IN_ID = re.compile(r"MS-([2-9][0-9]{3})(0[1-9]|1[0-2])-")
_PENDING = text(f"""
    SELECT earned_in, count(*) AS payouts FROM postings
    WHERE kind = 'payout' AND answer_id IS NULL AND {_OUTCOME} IS NULL GROUP BY 1 ORDER BY 1
""")
_STATES: dict[str | None, Any] = {None: "pending", Act.PAID: "paid", Act.RETURNED: "failed"}


@dataclass(frozen=True, slots=True)
class Payout:
    posting_id: int
    month: date
    made_at: datetime
    provider: Provider
    amount: int
    currency: str
    state: Literal["pending", "paid", "failed"]

    @property
    def id(self) -> str:
        return payout_id(month_text(self.month), self.provider.id, self.currency)

    @property
    def is_to_send(self) -> bool:
        return self.state == "pending" and not self.provider.hold


async def make_payouts(books: Books, month: date) -> None:
    """Only the first call for a month makes any. They are posted to the first open month."""
    connection = books.connection
    if month >= books.first_open:
        raise Refused(
            f"{month_text(month)} is not closed; run `maxshapley close {month_text(month)}`"
        )
    exported = exists().where(
        postings.c.answer_id.is_(None), postings.c.kind == Act.EXPORT, postings.c.earned_in == month
    )
    if await connection.scalar(select(exported)):
        return
    providers = await all_providers(connection)
    drafts = [Draft(Act.EXPORT, books.first_open, month)]
    for name, currency, due in await _due(connection, month):
        provider, amount = providers.get(name) or Provider(name, name), payable(due, currency)
        if amount > 0 and amount >= provider.minimum_payout and not provider.hold:
            entries = transfer(Account(Kind.PROVIDER, name), UNDER_WAY, amount, currency)
            drafts.append(Draft(Act.PAYOUT, books.first_open, month, entries))
    await write(connection, drafts)


async def payouts_of(connection: AsyncConnection, month: date) -> list[Payout]:
    providers = await all_providers(connection)
    rows = await connection.execute(_PAYOUTS, {"month": month})
    return [
        Payout(
            posting_id,
            month,
            made_at,
            providers.get(name) or Provider(name, name),
            int(amount),
            currency,
            _STATES[outcome],
        )
        for posting_id, made_at, name, amount, currency, outcome in rows
    ]


async def pending_counts(connection: AsyncConnection) -> dict[date, int]:
    return {row.earned_in: row.payouts for row in await connection.execute(_PENDING)}


async def find_payouts(connection: AsyncConnection, ids: list[str]) -> list[Payout]:
    wanted = list(dict.fromkeys(id_.strip().upper() for id_ in ids))
    named = filter(None, map(_MONTH_IN_ID.match, wanted))
    months = {date(int(found[1]), int(found[2]), 1) for found in named}
    known = {p.id: p for month in months for p in await payouts_of(connection, month)}
    if unknown := [id_ for id_ in wanted if id_ not in known]:
        raise Refused(
            f"there is no payout {unknown[0]}; if a restore lost it though it was sent,"
            " take its amount out with `maxshapley adjust`"
        )
    return [known[id_] for id_ in wanted]


async def find_sent(
    connection: AsyncConnection, sent: list[tuple[str, int | None]]
) -> list[Payout]:
    """Those of a file's ids that have not failed. After a restore an id may mean another amount."""
    found = {p.id: p for p in await find_payouts(connection, [id_ for id_, _ in sent])}
    for id_, amount in sent:
        payout = found[id_.strip().upper()]
        if payout.state == "pending" and amount not in (None, payout.amount):
            raise Refused(
                f"the file has another amount for payout {payout.id} than the ledger's"
                f" {money_text(payout.amount, payout.currency)}; if that was sent,"
                " mark it paid by its id and `maxshapley adjust` the difference"
            )
    return [payout for payout in found.values() if payout.state != "failed"]


async def mark_paid(books: Books, payouts: list[Payout]) -> int:
    """How many were not marked so already."""
    drafts = []
    for payout in payouts:
        if payout.state == "failed":
            raise Refused(
                f"payout {payout.id} has failed and is back in the balance;"
                " if it arrived after all, take it out with `maxshapley adjust`"
            )
        if payout.state == "pending":
            drafts.append(_outcome(books, Act.PAID, payout, UNDER_WAY, FUNDING, "paid"))
    return len(await write(books.connection, drafts))


async def mark_failed(books: Books, payouts: list[Payout], reason: str) -> int:
    """The money returns to the balance. A bank may also send back one that was marked paid."""
    drafts = []
    for payout in payouts:
        if payout.state != "failed":
            giver = FUNDING if payout.state == "paid" else UNDER_WAY
            taker = Account(Kind.PROVIDER, payout.provider.id)
            drafts.append(
                _outcome(books, Act.RETURNED, payout, giver, taker, checked_reason(reason))
            )
    return len(await write(books.connection, drafts))


def _outcome(
    books: Books, kind: Act, payout: Payout, giver: Account, taker: Account, reason: str
) -> Draft:
    entries = transfer(giver, taker, payout.amount, payout.currency)
    return Draft(kind, books.first_open, payout.month, entries, (), None, payout.posting_id, reason)


async def _due(connection: AsyncConnection, month: date) -> list[tuple[str, str, int]]:
    """The month's closing balance, less what has since been paid out or taken back."""
    sums = (await current(connection, month_sums)).c
    counts_anyway = (sums.month <= month) | sums.kind.in_([Act.PAYOUT, Act.RETURNED])
    corrects = ~counts_anyway & ((sums.earned_in <= month) | (sums.kind == Act.ADJUSTMENT))
    balance = func.coalesce(func.sum(sums.amount).filter(counts_anyway), 0)
    # A later gain waits for its own month's statement. A later loss must not be paid out first.
    taken_back = func.least(func.sum(sums.amount).filter(corrects), 0)
    keys = (sums.account, sums.currency)
    query = select(*keys, balance + taken_back).group_by(*keys).order_by(*keys)
    rows = await connection.execute(
        query.where(sums.account_kind == Kind.PROVIDER, sums.currency != "")
    )
    return [(name, currency, int(due)) for name, currency, due in rows]
