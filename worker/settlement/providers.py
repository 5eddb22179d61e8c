"""The stored registry: providers, their matches, and holds."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import delete, exists, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.credit.registry import Match
from worker.errors import Refused
from worker.ledger.tables import entries, matches, providers, registry_changes
from worker.records import Account, Kind
from worker.settlement.books import Books, checked_reason


@dataclass(frozen=True, slots=True)
class Provider:
    id: str
    name: str
    minimum_payout: int = 0
    iban: str | None = None
    account_number: str | None = None
    bic: str | None = None
    email: str | None = None
    hold: str | None = None  # why it is not paid


async def all_matches(connection: AsyncConnection) -> list[Match]:
    columns = [matches.c[name] for name in Match._fields]
    return [Match(*row) for row in await connection.execute(select(*columns).order_by(*columns))]


async def all_providers(
    connection: AsyncConnection, only: str | None = None
) -> dict[str, Provider]:
    query = select(providers).order_by(providers.c.id)
    rows: Any = await connection.execute(query.where(providers.c.id == only) if only else query)
    return {id_: Provider(id_, name, int(least), *rest) for id_, name, least, *rest in rows}


async def payee_names(connection: AsyncConnection, only: str | None = None) -> dict[Account, str]:
    """For statements. A held domain has none, even if a provider's id is the same."""
    registered = await all_providers(connection, only)
    return {Account(Kind.PROVIDER, id_): provider.name for id_, provider in registered.items()}


async def require_known(connection: AsyncConnection, provider: str) -> None:
    """A misspelt name must not open an account."""
    line = entries.c
    earned = exists().where(
        line.account == provider, line.account != "", line.account_kind == Kind.PROVIDER
    )
    if not await connection.scalar(select(earned | exists().where(providers.c.id == provider))):
        raise Refused(f"no provider {provider} is in the registry or has earned anything")


async def set_hold(books: Books, provider: str, reason: str | None) -> None:
    """A held provider goes on earning, and gets no payout. None releases it."""
    await require_known(books.connection, provider)
    hold = None if reason is None else checked_reason(reason)
    upsert = insert(providers).values(id=provider, name=provider, hold=hold)
    await books.connection.execute(
        upsert.on_conflict_do_update(index_elements=["id"], set_={"hold": hold})
    )
    await record_changes(books, [(provider, f"held: {hold}" if hold else "released")])


async def drop_match(books: Books, provider: str, host: str, path: str) -> None:
    """What the provider has earned by it stays."""
    own = (matches.c.provider == provider, matches.c.host == host, matches.c.path == path)
    if not (await books.connection.execute(delete(matches).where(*own))).rowcount:
        raise Refused(f"{provider} has no match {host}{path}")
    await record_changes(books, [(provider, f"no longer matches {host}{path}")])


async def record_changes(books: Books, changes: list[tuple[str, str]]) -> None:
    if changes:
        rows = [{"provider": provider, "change": change} for provider, change in changes]
        await books.connection.execute(insert(registry_changes), rows)
