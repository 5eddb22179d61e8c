"""Commands that fund and close a month."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.arguments import (
    TAKES_NEGATIVES,
    Amount,
    AsJson,
    Currency,
    Month,
    Preview,
)

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings

pool = typer.Typer(help="Money to split by a month's credits.", no_args_is_help=True)


@pool.command("set", context_settings=TAKES_NEGATIVES)
def set_pool(month: Month, amount: Amount, currency: Currency) -> None:
    """Set an open month's pool. 0 removes it."""
    from worker.cli.process import on_ledger
    from worker.months import month_text, read_month
    from worker.settlement import closing
    from worker.settlement.books import open_books
    from worker.settlement.money import money_text, read_amount, read_currency

    async def work(settings: Settings, database: Database) -> None:
        first, units, code = read_month(month), read_amount(amount), read_currency(currency)
        async with open_books(database, settings.time_zone) as books:
            await closing.set_pool(books, first, units, code)
        print(f"The pool of {month_text(first)} is {money_text(units, code)} {code}.")

    on_ledger(work)


@pool.command("list")
def list_pools(as_json: AsJson = False) -> None:
    """Print the months that have a pool or have been closed."""
    from worker.cli.output import print_records
    from worker.cli.process import on_ledger
    from worker.settlement.closing import list_months

    async def work(_: Settings, database: Database) -> None:
        async with database.snapshot() as connection:
            print_records(
                await list_months(connection), ["month", "state", "pool", "currency"], as_json
            )

    on_ledger(work)


def close(
    month: Month,
    preview: Preview = False,
    force: Annotated[
        bool, typer.Option("--force", help="Go on though events are parked or unfinished.")
    ] = False,
    wait_s: Annotated[
        float, typer.Option("--wait", min=0, help="Seconds for workers to finish what Kafka holds.")
    ] = 10,
    new_key: Annotated[
        bool, typer.Option("--new-key", help="Sign with another key than last month's.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Split a month's pool, sign its statements, and close it for good."""
    from worker.cli.process import on_ledger
    from worker.cli.settling import print_closed
    from worker.closing import close_month
    from worker.months import read_month

    async def work(settings: Settings, database: Database) -> None:
        first = read_month(month)
        closed = await close_month(
            settings, database, first, preview=preview, force=force, new_key=new_key, wait_s=wait_s
        )
        print_closed(first, closed, preview, as_json)

    on_ledger(work)
