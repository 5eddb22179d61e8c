"""Moving sources' shares between accounts, with the pool money that they have earned."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from sqlalchemy import func, select

from worker.ledger.balances import PAYEES
from worker.ledger.journal import Draft, Move, transfer, write
from worker.ledger.sums import current
from worker.ledger.tables import closings, month_sums
from worker.records import FUNDING, Account, Act, Entry
from worker.settlement.books import Books

# Credits, by the month that they were earned in, their giver and their taker.
Passed = Counter[tuple[date, Account, Account]]


class Judged(NamedTuple):
    """The posting that holds an answer's scores."""

    posting_id: int
    answer_id: str
    earned_in: date
    currency: str | None


class Share(NamedTuple):
    position: int
    holder: Account
    credits: int
    amount: int


def moving(
    books: Books,
    kind: Act,
    judged: Judged,
    moves: Iterable[tuple[Share, Account]],
    reason: str,
    passed: Passed,
) -> Draft:
    """The posting that gives each share to its taker. It also counts them in `passed`."""
    credits: Counter[Account] = Counter()
    amounts: Counter[Account] = Counter()
    rows = []
    for share, taker in moves:
        rows.append(Move(share.position, share.holder, taker))
        passed[judged.earned_in, share.holder, taker] += share.credits
        for account, sign in ((share.holder, -1), (taker, 1)):
            credits[account] += sign * share.credits
            amounts[account] += sign * share.amount
    return Draft(
        kind,
        books.open_month(judged.earned_in),
        judged.earned_in,
        [
            Entry(account, credits[account], amounts[account], judged.currency)
            for account in credits
        ],
        rows,
        judged.answer_id,
        judged.posting_id,
        reason,
    )


def shares_the_pool(account: Account) -> bool:
    return account.kind in PAYEES


async def carry_pool_money(
    books: Books, passed: Passed, reason: str, correction: int | None = None
) -> list[Entry]:
    """Call it once the credits have been posted. Those of a closed month have been paid for.

    A giver gives the part of its pool money that these credits are of its credits, so the last
    credit takes the last unit. New credits are paid by the operator, at that month's rate.
    The postings name the `correction` of one answer that moved the credits, or else the closing.
    """
    by_giver: dict[tuple[date, Account], dict[Account, int]] = defaultdict(dict)
    for (month, giver, taker), credits in sorted(passed.items()):
        if credits and month < books.first_open:
            by_giver[month, giver][taker] = credits
    months = closings.c.month.in_({month for month, _ in by_giver})
    pooled = await books.connection.execute(select(closings).where(months, closings.c.pool > 0))
    pools = {closing.month: closing for closing in pooled}

    drafts = []
    for (month, giver), takers in by_giver.items():
        if not (pool := pools.get(month)):
            continue
        if shares_the_pool(giver):
            credits_left, money = await _holding(books, giver, month)
            credits_left += sum(takers.values())
        for taker, credits in takers.items():
            if shares_the_pool(giver):
                payer, amount = giver, money * credits // credits_left
                money, credits_left = money - amount, credits_left - credits
            else:
                payer, amount = FUNDING, int(pool.pool) * credits // int(pool.credits)
            payee = taker if shares_the_pool(taker) else FUNDING
            if amount and payer != payee:
                entries = transfer(payer, payee, amount, pool.currency)
                cause = correction or pool.posting_id
                drafts.append(
                    Draft(Act.POOL, books.first_open, month, entries, corrects=cause, reason=reason)
                )
    await write(books.connection, drafts)
    return [entry for draft in drafts for entry in draft.entries]


async def _holding(books: Books, account: Account, month: date) -> tuple[int, int]:
    """The account's credits of that month, and its money from that month's pool."""
    sums = (await current(books.connection, month_sums)).c
    query = select(
        func.sum(sums.credits), func.sum(sums.amount).filter(sums.kind == Act.POOL)
    ).where(
        sums.account == account.name, sums.account_kind == account.kind, sums.earned_in == month
    )
    credits, money = (await books.connection.execute(query)).one()
    return int(credits or 0), int(money or 0)
