"""Statements and their evidence, printed or written to a folder."""

import re
from datetime import date
from hashlib import sha256
from pathlib import Path

from pydantic_core import to_json

from worker.cli.output import print_bytes
from worker.errors import Refused
from worker.ledger.database import Database
from worker.months import month_text
from worker.proof.signing import private_key, public_pem
from worker.records import Account, Kind
from worker.settings import Settings
from worker.settlement.evidence import Evidence
from worker.settlement.rendering import render
from worker.settlement.statements import month_summary, payees, statement
from worker.settlement.summaries import all_closings, closing_of

_PLAIN_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,99}")


async def print_statement(
    database: Database, month: date, name: str, form: str, held: bool = False
) -> None:
    async with database.snapshot() as connection:
        if form != "evidence":
            _print(render(await statement(connection, month, name, held), form))
            return
        evidence = await Evidence.of(connection, month)
        kind = (await month_summary(connection, month, name, held))["account_kind"]
        async for line in evidence.lines(Account(Kind(kind), name)):
            _print(to_json(line) + b"\n")


def _print(content: bytes) -> None:
    # Inside a transaction, it would be taken for a lost connection.
    try:
        print_bytes(content)
    except OSError as error:
        raise Refused(f"cannot write the output: {error.strerror}") from None


async def write_statements(database: Database, month: date, only: str | None, folder: Path) -> None:
    async with database.snapshot() as connection:
        evidence = await Evidence.of(connection, month)
        if only:
            kind = (await month_summary(connection, month, only))["account_kind"]
            accounts = [Account(Kind(kind), only)]
        else:
            accounts = [a for a in await payees(connection, month) if a.kind is Kind.PROVIDER]
        try:
            for account in accounts:
                own = folder / folder_name(account.name)
                own.mkdir(parents=True, exist_ok=True)
                whole = await statement(connection, month, account.name)
                for form in ("json", "csv", "html"):
                    (own / f"{month_text(month)}.{form}").write_bytes(render(whole, form))
                with (own / f"{month_text(month)}.evidence.jsonl").open("wb") as file:
                    async for line in evidence.lines(account):
                        file.write(to_json(line) + b"\n")
        except OSError as error:
            raise Refused(f"cannot write to {folder}: {error.strerror}") from None
    print(f"{len(accounts)} statements written to {folder}")


def folder_name(provider: str) -> str:
    """It stays inside the folder, and apart from every other where letter case is ignored."""
    if _PLAIN_NAME.fullmatch(provider):
        return provider
    readable = re.sub(r"[^a-z0-9]+", "-", provider.lower())[:60].strip("-")
    return f"{readable}+{sha256(provider.encode()).hexdigest()[:16]}"


async def print_public_key(settings: Settings, database: Database, month: date | None) -> None:
    async with database.snapshot() as connection:
        if month := month or max(await all_closings(connection), default=None):
            key = (await closing_of(connection, month)).public_key
        else:
            key = private_key(settings.signing_key).public_key().public_bytes_raw()
    print(public_pem(key), end="")
