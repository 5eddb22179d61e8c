"""Commands for the registry of providers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.arguments import (
    AsJson,
    Preview,
    ProviderId,
    Reason,
)

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings

app = typer.Typer(help="Who owns which pages, and how they are paid.", no_args_is_help=True)


@app.command("import")
def import_file(
    file: Annotated[
        Path,
        typer.Argument(
            metavar="FILE", help="CSV with provider, name and match.", exists=True, dir_okay=False
        ),
    ],
    preview: Preview = False,
    as_json: AsJson = False,
) -> None:
    """Add or change providers and their matches, and move held earnings to their owners."""
    from worker.cli.process import on_ledger
    from worker.cli.settling import print_imported
    from worker.settlement.books import open_books
    from worker.settlement.importing import import_providers

    async def work(settings: Settings, database: Database) -> None:
        async with open_books(database, settings.time_zone, preview=preview) as books:
            imported = await import_providers(books, file)
        print_imported(imported, preview, as_json)

    on_ledger(work)


@app.command("list")
def list_providers(as_json: AsJson = False) -> None:
    """Print the registry."""
    from worker.cli.process import on_ledger
    from worker.cli.settling import print_providers

    on_ledger(lambda _, database: print_providers(database, as_json))


@app.command()
def unclaimed(
    limit: Annotated[int, typer.Option(min=1, help="How many.")] = 50, as_json: AsJson = False
) -> None:
    """Print the domains that hold the most: those to sign next."""
    from worker.cli.process import on_ledger
    from worker.cli.settling import print_unclaimed

    on_ledger(lambda _, database: print_unclaimed(database, limit, as_json))


@app.command()
def hold(provider: ProviderId, reason: Reason = "disputed") -> None:
    """Stop a provider's payouts. It goes on earning."""
    _set_hold(provider, reason)


@app.command()
def release(provider: ProviderId) -> None:
    """End a hold. The provider is in the next month's payouts again."""
    _set_hold(provider, None)


@app.command()
def drop(provider: ProviderId, match: Annotated[str, typer.Argument(metavar="MATCH")]) -> None:
    """Remove a match that was a mistake. To end one that was true, import it with a valid_to."""
    from worker.cli.process import on_ledger
    from worker.errors import Refused
    from worker.settlement.books import open_books
    from worker.settlement.provider_file import read_match
    from worker.settlement.providers import drop_match

    async def work(settings: Settings, database: Database) -> None:
        try:
            host, path = read_match(match)
        except Refused as cause:
            raise Refused(f"the match {cause}") from None
        async with open_books(database, settings.time_zone) as books:
            await drop_match(books, provider, host, path)
        print("Dropped. What it has earned stays with the provider.")

    on_ledger(work)


def _set_hold(provider: str, reason: str | None) -> None:
    from worker.cli.output import plain
    from worker.cli.process import on_ledger
    from worker.settlement.books import open_books
    from worker.settlement.providers import set_hold

    async def work(settings: Settings, database: Database) -> None:
        async with open_books(database, settings.time_zone) as books:
            await set_hold(books, provider, reason)
        print(f"{plain(provider)} is {'released' if reason is None else 'held'}.")

    on_ledger(work)
