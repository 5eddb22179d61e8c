"""Commands that pay providers."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from worker.cli.arguments import (
    AsJson,
    Month,
    Reason,
)

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings

app = typer.Typer(help="What a closed month pays.", no_args_is_help=True)

PayoutIds = Annotated[list[str], typer.Argument(metavar="PAYOUT_ID...")]


@app.command()
def export(
    month: Month,
    form: Annotated[Literal["csv", "pain.001"], typer.Option("--format")] = "csv",
    pay_on: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="The bank's execution date. By default, today."),
    ] = None,
    partial: Annotated[
        bool, typer.Option("--partial", help="Leave those with no bank account out of pain.001.")
    ] = False,
) -> None:
    """Print the month's payouts that are not marked paid or failed. The first call makes them."""
    from worker.cli.paying import print_bank_file, print_payout_file
    from worker.cli.process import on_ledger
    from worker.months import read_month

    async def work(settings: Settings, database: Database) -> None:
        if form == "csv":
            await print_payout_file(settings, database, read_month(month))
        else:
            day = pay_on.date() if pay_on else None
            await print_bank_file(settings, database, read_month(month), day, partial)

    on_ledger(work)


@app.command("list")
def list_payouts(month: Month, as_json: AsJson = False) -> None:
    """Print the month's payouts, each with its state."""
    from worker.cli.paying import print_payouts
    from worker.cli.process import on_ledger
    from worker.months import read_month

    on_ledger(lambda _, database: print_payouts(database, read_month(month), as_json))


@app.command()
def paid(
    payout_ids: Annotated[list[str] | None, typer.Argument(metavar="[PAYOUT_ID]...")] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="An export: all in it that have not failed."
        ),
    ] = None,
) -> None:
    """Mark payouts as paid."""
    from worker.cli.paying import sent_in
    from worker.cli.process import on_ledger
    from worker.settlement import payouts
    from worker.settlement.books import open_books

    async def work(settings: Settings, database: Database) -> None:
        sent = sent_in(file) if file else None
        async with open_books(database, settings.time_zone) as books:
            if sent is None:
                chosen = await payouts.find_payouts(books.connection, payout_ids or [])
            else:
                chosen = await payouts.find_sent(books.connection, sent)
            count = await payouts.mark_paid(books, chosen)
        print(f"{count} marked paid")

    if bool(payout_ids) == bool(file):
        raise typer.BadParameter("give either ids or --file")
    on_ledger(work)


@app.command()
def failed(payout_ids: PayoutIds, reason: Reason = "failed") -> None:
    """Mark payouts as failed. Their money returns to the balance, for the next month's payouts."""
    from worker.cli.process import on_ledger
    from worker.settlement import payouts
    from worker.settlement.books import open_books

    async def work(settings: Settings, database: Database) -> None:
        async with open_books(database, settings.time_zone) as books:
            chosen = await payouts.find_payouts(books.connection, payout_ids)
            count = await payouts.mark_failed(books, chosen, reason)
        print(f"{count} marked failed")

    on_ledger(work)
