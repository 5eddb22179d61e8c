"""Commands for events that wait for an operator."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from worker.cli.answers import print_tally
from worker.cli.arguments import AsJson

if TYPE_CHECKING:
    from worker.ledger.database import Database
    from worker.ledger.parking import Parked
    from worker.settings import Settings

app = typer.Typer(help="Events that could not be posted.", no_args_is_help=True)

_NUMBER_HELP = "As `parked list` prints it."
_LARGEST = 2**63 - 1
Number = Annotated[int, typer.Argument(metavar="ID", help=_NUMBER_HELP, min=1, max=_LARGEST)]
Numbers = Annotated[
    list[int] | None, typer.Argument(metavar="[ID]...", help=_NUMBER_HELP, min=1, max=_LARGEST)
]
Every = Annotated[bool, typer.Option("--all", help="Every event that waits.")]


@app.command("list")
def list_events(
    resolved_too: Annotated[bool, typer.Option("--all", help="Resolved ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the events that wait, with their causes."""
    from worker.cli.output import print_json, print_table
    from worker.cli.process import on_ledger
    from worker.ledger.parking import list_parked

    async def work(_: Settings, database: Database) -> None:
        async with database.snapshot() as connection:
            events = await list_parked(connection, resolved_too)
        if as_json:
            print_json(events)
        else:
            rows = [(e.id, e.state, e.answer_id or "", e.origin, e.cause) for e in events]
            print_table(["id", "state", "answer", "origin", "cause"], rows)

    on_ledger(work)


@app.command()
def show(
    number: Number,
    raw: Annotated[bool, typer.Option("--raw", help="Print only its exact bytes.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print one parked event: its cause and its bytes."""
    from base64 import b64encode
    from dataclasses import asdict

    from worker.cli.output import plain, print_json
    from worker.cli.process import on_ledger
    from worker.ledger.parking import delivery_of

    async def work(_: Settings, database: Database) -> bool:
        if not (events := await _chosen(database, [number], waiting_only=False)):
            return False
        async with database.snapshot() as connection:
            content = (await delivery_of(connection, events[0])).raw
        fields = asdict(events[0]) | {"raw": content.decode(errors="backslashreplace")}
        if raw:
            sys.stdout.buffer.write(content)
        elif as_json:
            print_json(fields | {"raw_base64": b64encode(content).decode()})
        else:
            for name, value in fields.items():
                if value not in (None, ""):
                    print(f"{name + ':':13}{plain(str(value))}")
        return True

    on_ledger(work)


@app.command()
def retry(numbers: Numbers = None, every: Every = False) -> None:
    """Put parked events through the pipeline again, with today's settings."""
    from worker.app import retry_parked
    from worker.cli.output import complain
    from worker.cli.process import on_ledger

    async def work(settings: Settings, database: Database) -> bool:
        events = await _chosen(database, numbers, waiting_only=False)
        if events is None:
            return False
        whole = [event for event in events if event.state != "erased"]
        if erased := len(events) - len(whole):
            complain(f"{erased} have been erased; send them again, or dismiss them")
        return print_tally(await retry_parked(whole, settings, database)) and not erased

    _require_choice(numbers, every)
    on_ledger(work)


@app.command()
def dismiss(
    numbers: Numbers = None,
    every: Every = False,
    reason: Annotated[str | None, typer.Option(help="Kept with the event.")] = None,
) -> None:
    """Take events off the list without posting them. Their bytes are kept."""
    from worker.cli.process import on_ledger
    from worker.ledger import parking

    async def work(_: Settings, database: Database) -> bool:
        if (events := await _chosen(database, numbers, waiting_only=True)) is None:
            return False
        async with database.transaction() as connection:
            done = [await parking.dismiss(connection, event.id, reason) for event in events]
        print(f"{sum(done)} dismissed")
        return True

    _require_choice(numbers, every)
    on_ledger(work)


@app.command()
def erase(
    numbers: Annotated[list[int], typer.Argument(metavar="ID...", min=1, max=_LARGEST)],
) -> None:
    """Remove events' bytes for good. They can no longer be retried."""
    from worker.cli.process import on_ledger
    from worker.ledger.erasure import erase_parked

    async def work(_: Settings, database: Database) -> bool:
        if await _chosen(database, numbers, waiting_only=False) is None:
            return False
        print(f"{await database.persist(lambda db: erase_parked(db, numbers))} erased")
        return True

    on_ledger(work)


def _require_choice(numbers: list[int] | None, every: bool) -> None:
    if bool(numbers) == every:
        raise typer.BadParameter("give either ids or --all")


async def _chosen(
    database: Database, numbers: list[int] | None, *, waiting_only: bool
) -> list[Parked] | None:
    """The events with these numbers, or all that wait. None, with a message, for a wrong number."""
    from worker.cli.output import complain
    from worker.ledger.parking import find_parked, list_parked

    async with database.snapshot() as connection:
        if not numbers:
            return await list_parked(connection)
        events = []
        for number in sorted(set(numbers)):
            event = await find_parked(connection, number)
            if event is None or (waiting_only and event.state not in ("waiting", "erased")):
                complain(f"parked event {number} is {event.state if event else 'not known'}")
                return None
            events.append(event)
        return events
