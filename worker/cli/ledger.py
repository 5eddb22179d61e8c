"""Commands that read or prepare the ledger."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.arguments import AsJson

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings


def migrate() -> None:
    """Create or upgrade the ledger's tables, and grant its roles what they need."""
    from worker.cli.process import execute
    from worker.ledger.roles import grant
    from worker.ledger.tables import REVISION
    from worker.storage import open_database

    async def work(settings: Settings) -> None:
        async with open_database(settings, migrate=True) as database:
            print(f"The ledger is at revision {REVISION}.")
            async with database.transaction() as connection:
                roles = await grant(connection)
        if roles:
            print(f"Privileges are set for {', '.join(roles)}.")

    execute(work)


def balances(as_json: AsJson = False) -> None:
    """Print what each provider has earned, less what it has been paid."""
    from worker.cli.process import on_ledger
    from worker.cli.reports import print_balances

    on_ledger(lambda _, database: print_balances(database, as_json))


def show(
    answer_id: Annotated[str, typer.Argument(metavar="ID", help="The event's id.")],
    as_json: AsJson = False,
) -> None:
    """Print one answer's key points, scores, evidence, shares, entries and corrections."""
    from worker.cli.process import on_ledger
    from worker.cli.reports import print_answer

    on_ledger(lambda _, database: print_answer(database, answer_id, as_json))


def verify(
    head: Annotated[
        str | None,
        typer.Option(help="The head that an earlier run printed. It must still be in the chain."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check every row against the scores, the seals and the signatures."""
    from worker.cli.process import on_ledger
    from worker.cli.reports import print_audit

    if head is not None and not re.fullmatch("[0-9a-fA-F]{64}", head):
        raise typer.BadParameter("--head is 64 hexadecimal digits")
    known = bytes.fromhex(head) if head else None
    on_ledger(lambda _, database: print_audit(database, as_json, known))


def seal() -> None:
    """Seal what has been posted. Running workers do so by themselves."""
    from worker.cli.process import on_ledger
    from worker.settlement import sealing

    async def work(_: Settings, database: Database) -> None:
        end = await sealing.seal(database)
        print(f"Sealed up to posting {end.through}; head {end.hash.hex()}")

    on_ledger(work)


def erase(
    answer_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Events' ids.")
    ] = None,
    expired: Annotated[
        bool, typer.Option("--expired", help="All older than MAXSHAPLEY_TEXT_RETENTION_DAYS.")
    ] = False,
) -> None:
    """Remove users' text for good, parked events included. The money and its proofs stay."""
    from worker.cli.process import on_ledger
    from worker.errors import Refused
    from worker.ledger.erasure import erase_answers
    from worker.settlement.books import open_books
    from worker.settlement.upkeep import erase_expired

    async def work(settings: Settings, database: Database) -> None:
        if answer_ids:
            # Under the lock, or a new judgement could store the text again.
            async with open_books(database, settings.time_zone) as books:
                erased = await erase_answers(books.connection, answer_ids)
        elif settings.text_retention_days:
            erased = await erase_expired(database, settings.text_retention_days)
        else:
            raise Refused("--expired needs MAXSHAPLEY_TEXT_RETENTION_DAYS")
        print(f"Erased {erased['texts']} texts and {erased['parked']} parked events.")

    if bool(answer_ids) == expired:
        raise typer.BadParameter("give either ids or --expired")
    on_ledger(work)
