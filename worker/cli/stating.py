"""Statements and their evidence, printed or written to a folder."""

from datetime import date
from pathlib import Path

from worker.cli.output import print_bytes
from worker.errors import Refused
from worker.ledger.database import Database
from worker.proof.signing import private_key, public_pem
from worker.settings import Settings
from worker.settlement.evidence import Evidence
from worker.settlement.folder import write_folder
from worker.settlement.rendering import render
from worker.settlement.statements import account_of, month_summary, statement
from worker.settlement.summaries import all_closings, closing_of


async def print_statement(
    database: Database, month: date, name: str, form: str, held: bool = False
) -> None:
    async with database.snapshot() as connection:
        if form != "evidence":
            _print(render(await statement(connection, month, name, held), form))
            return
        evidence = await Evidence.of(connection, month)
        account = account_of(await month_summary(connection, month, name, held))
        async for line in evidence.lines(account):
            _print(line)


def _print(content: bytes) -> None:
    # Inside a transaction, it would be taken for a lost connection.
    try:
        print_bytes(content)
    except OSError as error:
        raise Refused(f"cannot write the output: {error.strerror}") from None


async def write_statements(database: Database, month: date, only: str | None, folder: Path) -> None:
    async with database.snapshot() as connection:
        try:
            count = await write_folder(connection, month, only, folder)
        except OSError as error:
            raise Refused(f"cannot write to {folder}: {error.strerror}") from None
    print(f"{count} statements written to {folder}")


async def print_public_key(settings: Settings, database: Database, month: date | None) -> None:
    async with database.snapshot() as connection:
        if month := month or max(await all_closings(connection), default=None):
            key = (await closing_of(connection, month)).public_key
        else:
            key = private_key(settings.signing_key).public_key().public_bytes_raw()
    print(public_pem(key), end="")
