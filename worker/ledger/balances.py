"""What each account has earned, less what it has been paid."""

from dataclasses import dataclass, field

from sqlalchemy import Text, cast, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.ledger.sums import current
from worker.ledger.tables import account_sums
from worker.records import Account, Kind

# The kinds of account that have a name, get statements and share a pool.
PAYEES = (Kind.PROVIDER, Kind.UNCLAIMED)


@dataclass(slots=True)
class Balance:
    credits: int = 0
    amounts: dict[str, int] = field(default_factory=dict)

    def add(self, other: "Balance") -> None:
        self.credits += other.credits
        for currency, amount in other.amounts.items():
            self.amounts[currency] = self.amounts.get(currency, 0) + amount


async def balances(connection: AsyncConnection, name: str | None = None) -> dict[Account, Balance]:
    """Of every account, or of those with this name."""
    sums = (await current(connection, account_sums)).c
    keys = (sums.account_kind, sums.account, sums.currency)
    # As text, which becomes an integer several times faster than a Decimal does.
    totals = (cast(func.sum(sums.credits), Text), cast(func.sum(sums.amount), Text))
    query = select(*keys, *totals).group_by(*keys).order_by(*keys)
    if name is not None:
        query = query.where(sums.account == name)
    kinds = {kind.value: kind for kind in Kind}
    found: dict[Account, Balance] = {}
    for kind, account, currency, credit, amount in (await connection.execute(query)).all():
        balance = found.setdefault(Account(kinds[kind], account), Balance())
        balance.credits += int(credit)
        if amount != "0":
            balance.amounts[currency] = int(amount)
    return {account: b for account, b in found.items() if b.credits or b.amounts}


@dataclass(slots=True)
class ProviderBalance:
    provider: str
    earned: Balance = field(default_factory=Balance)
    held: Balance | None = None  # the part of `earned` that nobody has claimed


def by_provider(accounts: dict[Account, Balance]) -> list[ProviderBalance]:
    """Providers and unclaimed domains, the largest credit first."""
    providers: dict[str, ProviderBalance] = {}
    for account, balance in accounts.items():
        if account.name:
            provider = providers.setdefault(account.name, ProviderBalance(account.name))
            provider.earned.add(balance)
            if account.kind is Kind.UNCLAIMED:
                provider.held = balance
    return sorted(providers.values(), key=lambda row: (-row.earned.credits, row.provider))
