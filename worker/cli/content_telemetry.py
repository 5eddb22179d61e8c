"""The command that reports a provider's usage."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.arguments import Month

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings

_PAGE_ITEMS = 1000


def telemetry(
    month: Month,
    provider: Annotated[str, typer.Option(help="A provider, or a held domain.")],
    held: Annotated[bool, typer.Option("--held", help="The held domain of that name.")] = False,
) -> None:
    """Print a provider's usage in a month as Content Telemetry 1.0, one session a line."""
    from worker.cli.process import on_ledger
    from worker.months import read_month
    from worker.queries.content_telemetry import session_lines, sessions
    from worker.queries.lines import Line
    from worker.settlement.statements import month_summary

    async def work(_: Settings, database: Database) -> None:
        line, after = Line(read_month(month), held=held), None
        async with database.snapshot() as connection:
            await month_summary(connection, line.month, provider, held)  # refuses a misspelt name
            while True:
                page = await sessions(connection, provider, line, after, _PAGE_ITEMS)
                print(session_lines(page.items), end="")
                if not (after := page.next):
                    return

    on_ledger(work)
