"""Commands for the bearer tokens of the API and the console."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from worker.cli.arguments import AsJson

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.settings import Settings

app = typer.Typer(help="Who may use the API and the console.", no_args_is_help=True)


@app.command()
def create(
    role: Annotated[Literal["operator", "ingest", "auditor", "provider"], typer.Option()],
    provider: Annotated[str | None, typer.Option(help="Whose earnings it opens.")] = None,
    label: Annotated[str | None, typer.Option(help="Shown by `tokens list`.")] = None,
) -> None:
    """Print a new token. Only its hash is kept, so it cannot be shown again."""
    from worker.access import Role, create_token
    from worker.cli.output import complain, plain
    from worker.cli.process import on_ledger
    from worker.errors import Refused
    from worker.settlement.providers import require_known

    async def work(_: Settings, database: Database) -> None:
        print(await create_token(database, Role(role), provider, label))
        if provider:
            try:
                async with database.snapshot() as connection:
                    await require_known(connection, provider)
            except Refused as unknown:
                complain(f"note: {plain(str(unknown))}; names are case-sensitive")

    on_ledger(work)


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """Print each token's id, role and times."""
    from dataclasses import asdict

    from worker.access import list_tokens
    from worker.cli.output import print_records
    from worker.cli.process import on_ledger

    async def work(_: Settings, database: Database) -> None:
        async with database.snapshot() as connection:
            tokens = [asdict(token) for token in await list_tokens(connection)]
        columns = ("id", "role", "provider", "label", "created_at", "revoked_at")
        print_records(tokens, columns, as_json)

    on_ledger(work)


@app.command()
def revoke(
    which: Annotated[str, typer.Argument(metavar="ID", help="Its id, or the token itself.")],
) -> None:
    """End a token at once, with the console sessions that it began."""
    import re

    from worker.access import revoke_token
    from worker.cli.process import on_ledger

    async def work(_: Settings, database: Database) -> None:
        async with database.transaction() as connection:
            is_id = re.fullmatch(r"[0-9]{1,18}", which)
            token_id = await revoke_token(connection, int(which) if is_id else which)
        print(f"token {token_id} revoked")

    on_ledger(work)
