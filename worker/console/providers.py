"""The list of providers, and each one's own page."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from worker.console.trend import days_of, trend
from worker.console.visits import Month, Name, Reader, Staff, no_such
from worker.ledger.balances import PAYEES, Balance, balances
from worker.months import read_month
from worker.queries import earnings
from worker.queries.lines import statement_months
from worker.queries.overview import top_providers, totals_by_month
from worker.queries.uniqueness import uniqueness
from worker.records import Account, Kind
from worker.settlement.providers import all_providers

router = APIRouter()

_LISTED = 50
_BEST_URLS = 10


@router.get("/providers")
async def providers(
    visit: Staff, month: Month, search: Name = "", skip: Annotated[int, Query(ge=0, lt=2**31)] = 0
) -> Response:
    async with visit.services.database.snapshot() as connection:
        months = await totals_by_month(connection)
        found = await top_providers(connection, month, _LISTED + 1, skip, search.strip())
    return visit.page(
        "providers",
        month=month,
        months=list(months),
        credits=sum(own.earned.credits for at, own in months.items() if month in (None, at)),
        search=search,
        found=found[:_LISTED],
        onward=skip + _LISTED if found[_LISTED:] else None,
    )


@router.get("/provider")
async def provider(visit: Reader, name: Name, month: Month, unit: str = "") -> Response:
    visit.require_sight_of(name)
    async with visit.services.database.snapshot() as connection:
        statements = (await statement_months(connection, name)).items
        registered = (await all_providers(connection, only=name)).get(name)
        by_day = await earnings.by_day(connection, name, *days_of(month), limit=None)
        # A provider and a held domain may have one name. Each has statements of its own.
        own_lines, held_lines = [await _month_lines(connection, name, kind) for kind in PAYEES]
        months = _summed([*own_lines, *held_lines])
        urls_month = month or max((at for at in months if months[at].credits > 0), default=None)
        urls = await _best_urls(connection, name, urls_month) if urls_month else []
        accounts = await balances(connection, name)
        unique = await uniqueness(connection, name)
    if not (statements or registered or visit.caller.provider):
        raise no_such("provider")
    earned = Balance()
    for own in (own for at, own in months.items() if month in (None, at)):
        earned.add(own)
    return visit.page(
        "provider",
        name=name,
        registered=registered,
        month=month,
        months=months,
        earned=earned,
        owed=accounts.get(Account(Kind.PROVIDER, name)),
        held=accounts.get(Account(Kind.UNCLAIMED, name)),
        trend=trend([_summed((line.day, line) for line in by_day.items)], month, unit),
        urls=urls,
        urls_month=urls_month,
        statements={read_month(line.month): line.closed for line in statements},
        own_months=_summed(own_lines),
        held_months=_summed(held_lines),
        unique=unique,
    )


async def _best_urls(connection: Any, name: str, month: date) -> list[earnings.UrlEarned]:
    page = await earnings.by_url(connection, name, month, limit=_BEST_URLS)
    return [line for line in page.items if line.credits > 0]


async def _month_lines(
    connection: Any, name: str, kind: Kind
) -> list[tuple[date, earnings.Earned]]:
    page = await earnings.by_month(connection, name, limit=None, kinds=[kind])
    return [(read_month(line.month), line) for line in page.items]


def _summed(lines: Iterable[tuple[date, earnings.Earned]]) -> dict[date, Balance]:
    sums: dict[date, Balance] = defaultdict(Balance)
    for period, line in lines:
        sums[period].add(
            Balance(line.credits, {line.currency: line.amount} if line.currency else {})
        )
    return dict(sums)
