"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

_FILE: dict[str, Any] = {
    "metavar": "FILE",
    "help": "JSON Lines (- for standard input), or a .json file with one event or an array.",
    "exists": True,
    "dir_okay": False,
    "allow_dash": True,
}

# Or -5.00 would be read as an option.
TAKES_NEGATIVES = {"ignore_unknown_options": True}

EventFile = Annotated[Path, typer.Argument(**_FILE)]
FileOption = Annotated[Path | None, typer.Option("--file", **_FILE)]
Month = Annotated[str, typer.Argument(metavar="MONTH", help="Such as 2026-01.")]
Amount = Annotated[str, typer.Argument(metavar="AMOUNT", help="Such as 1000.00.")]
Currency = Annotated[str, typer.Argument(metavar="CURRENCY", help="Such as USD.")]
ProviderId = Annotated[str, typer.Argument(metavar="PROVIDER")]
Reason = Annotated[str, typer.Option(help="Kept in the ledger.")]
Preview = Annotated[bool, typer.Option("--preview", "--dry-run", help="Change nothing.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
