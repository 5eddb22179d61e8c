"""Commands that write and check statements."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from worker.cli.arguments import (
    Month,
)

if TYPE_CHECKING:
    from worker.settings import Settings


def statement(
    month: Month,
    provider: Annotated[str | None, typer.Option(help="Or a held domain.")] = None,
    form: Annotated[
        Literal["json", "csv", "html", "evidence"], typer.Option("--format", case_sensitive=False)
    ] = "json",
    held: Annotated[
        bool, typer.Option("--held", help="The held domain, if a provider has its name.")
    ] = False,
    folder: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, help="Write all four formats there: every provider's, or one's."
        ),
    ] = None,
) -> None:
    """Print a provider's statement, or the evidence with which it can be checked."""
    from worker.cli.process import on_ledger
    from worker.cli.stating import print_statement, write_statements
    from worker.months import read_month

    if folder and held:
        raise typer.BadParameter("--held does not go with --folder")
    if folder:
        on_ledger(lambda _, db: write_statements(db, read_month(month), provider, folder))
    elif provider:
        on_ledger(lambda _, db: print_statement(db, read_month(month), provider, form, held))
    else:
        raise typer.BadParameter("give --provider or --folder")


def check(
    statement: Annotated[Path, typer.Argument(metavar="STATEMENT", exists=True, dir_okay=False)],
    evidence: Annotated[Path, typer.Argument(metavar="EVIDENCE", exists=True, dir_okay=False)],
    public_key: Annotated[
        Path, typer.Option(exists=True, dir_okay=False, help="The payer's, from the payer.")
    ],
) -> None:
    """Check a statement's signature, and recompute every share in it. Needs no database."""
    from worker.cli.output import plain
    from worker.cli.process import execute
    from worker.proof.checking import check_statement
    from worker.proof.signing import read_public_key

    async def work(_: Settings) -> None:
        key = read_public_key(public_key)
        with evidence.open("rb") as lines:
            signed, postings = check_statement(statement.read_bytes(), lines, key)
        for row in signed["balances"]:
            print(f"Opening {row['opening']}, closing {row['closing']} {plain(row['currency'])}")
        whose = plain(f"{signed['month']} statement of {signed['provider']}")
        print(f"OK: the {whose} is signed, and follows from its {postings} sealed postings")

    execute(work)


def public_key(
    month: Annotated[
        str | None, typer.Argument(metavar="[MONTH]", help="The key that signed this month.")
    ] = None,
) -> None:
    """Print the key with which publishers check statements: by default, the last month's."""
    from worker.cli.process import on_ledger
    from worker.cli.stating import print_public_key
    from worker.months import read_month

    on_ledger(
        lambda settings, db: print_public_key(settings, db, read_month(month) if month else None)
    )
