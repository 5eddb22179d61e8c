"""The `maxshapley` command. Each command imports what it needs when it runs, to start quickly."""

import atexit
import gc

import typer

from worker.cli import (
    answers,
    content_telemetry,
    corrections,
    demo,
    evaluate,
    ledger,
    live,
    months,
    parked,
    payouts,
    providers,
    serve,
    statements,
    tokens,
    topics,
)
from worker.cli.arguments import TAKES_NEGATIVES

app = typer.Typer(
    name="maxshapley",
    help="Exact Shapley credit for the sources behind AI answers."
    " Settings are MAXSHAPLEY_* variables, also read from .env.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Its tracebacks show local variables: users' text and keys.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo.demo)
app.command()(answers.attribute)
app.command()(answers.run)
app.command()(answers.send)
app.command()(serve.serve)
app.command()(serve.dev)
app.command()(live.live)
app.command()(ledger.migrate)
app.command()(ledger.balances)
app.command()(ledger.show)
app.command()(ledger.verify)
app.command()(ledger.seal)
app.command()(ledger.erase)
app.command()(corrections.reverse)
app.command(context_settings=TAKES_NEGATIVES)(corrections.adjust)
app.command()(corrections.rejudge)
app.command()(months.close)
app.command()(statements.statement)
app.command()(content_telemetry.telemetry)
app.command()(statements.check)
app.command()(statements.public_key)
app.command("eval")(evaluate.evaluate)
app.add_typer(parked.app, name="parked")
app.add_typer(providers.app, name="providers")
app.add_typer(months.pool, name="pool")
app.add_typer(payouts.app, name="payouts")
app.add_typer(tokens.app, name="tokens")
app.add_typer(topics.app, name="topics")


def main() -> None:
    # To sweep the libraries' objects, as they are imported and at the exit, is a quarter of a
    # short command. `process.execute` turns the collector on for the work itself.
    gc.disable()
    atexit.register(gc.freeze)
    app()
