"""Commands that serve HTTP."""

from typing import Annotated, Any

import typer

DEFAULT_PORT = 8000
_PORT: dict[str, Any] = {"min": 0, "max": 65535, "metavar": "N"}


def serve(
    port: Annotated[int, typer.Option(help="0 takes any free one.", **_PORT)] = DEFAULT_PORT,
    host: Annotated[str, typer.Option(help="It speaks plain HTTP.")] = "127.0.0.1",
) -> None:
    """Serve the API and the console, until stopped."""
    from worker.cli.process import execute
    from worker.cli.serving import run_server

    execute(lambda settings: run_server(settings, host, port), until_stopped=True)


def dev(
    port: Annotated[
        int | None, typer.Option(help=f"By default {DEFAULT_PORT}, or else a free one.", **_PORT)
    ] = None,
) -> None:
    """Run a private Kafka and PostgreSQL, a worker, the server and the live view, until Ctrl-C."""
    from worker.cli.developing import run_dev
    from worker.cli.process import execute

    execute(lambda settings: run_dev(settings, port), until_stopped=True)
