"""Closed months: the root, the pool's split, and every statement that was signed."""

from collections.abc import AsyncIterator, Iterator
from datetime import date
from zoneinfo import ZoneInfo

from pydantic_core import from_json
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.credit.allocation import allocate
from worker.months import month_text
from worker.proof.signing import is_signed
from worker.proof.statement import follows_the_pools
from worker.records import Account, Act, units_of
from worker.settlement.sealing import chain_tree
from worker.settlement.statements import signed_summaries
from worker.settlement.summaries import Closing, Summary, summaries


async def closing_faults(
    connection: AsyncConnection, zone: ZoneInfo, closings: dict[date, Closing]
) -> AsyncIterator[str]:
    for month, closing in closings.items():
        name = month_text(month)
        tree = await chain_tree(connection, closing.first_seal, closing.last_seal)
        if tree.root != closing.root:
            yield f"closing {name}: its root does not follow from the seals"
        stored = await signed_summaries(connection, month)
        pool_lines = {}
        for account, due in await summaries(connection, month, zone, closing):
            pool_lines[account] = _credits_and_pool_money(due)
            if fault := _statement_fault(stored.pop(account, None), due, closing):
                yield f"statement {name} of {account.name}: {fault}"
        for account in stored:
            yield f"statement {name} of {account.name}: has no entries behind it"
        for fault in _pool_faults(closing, pool_lines):
            yield f"closing {name}: {fault}"


def _statement_fault(
    stored: tuple[bytes, bytes] | None, due: Summary, closing: Closing
) -> str | None:
    if stored is None:
        return "is missing"
    if not is_signed(*stored, closing.public_key):
        return "has changed since it was signed"
    if not follows_the_pools(due):
        return "its pool money does not follow from its credits"
    signed = from_json(stored[0])
    return "differs from the ledger" if signed | due != signed else None


def _credits_and_pool_money(summary: Summary) -> tuple[int, int]:
    own = (Act.POOL, summary["month"])
    lines = (line for line in summary["lines"] if (line["kind"], line["earned_in"]) == own)
    return units_of(summary["credits"]), sum(units_of(line["amount"]) for line in lines)


def _pool_faults(closing: Closing, lines: dict[Account, tuple[int, int]]) -> Iterator[str]:
    accounts = sorted(lines, key=lambda account: (account.name, account.kind))
    credits = [max(lines[account][0], 0) for account in accounts]
    if sum(credits) != closing.credits or closing.pool < 0 or (closing.pool and not any(credits)):
        yield "its pool or its credits do not follow from the entries"
        return
    for account, part in zip(accounts, allocate(closing.pool, credits), strict=True):
        if part != lines[account][1]:
            yield f"{account.name} did not get its part of the pool"
