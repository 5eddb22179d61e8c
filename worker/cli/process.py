"""What every command does around its work: settings, logs, signals and the exit code."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, NoReturn

import uvloop

from worker.cli.output import complain, plain
from worker.collector import spare_the_collector
from worker.errors import Halt, Park, Refused, Retry
from worker.settings import Settings, load_settings, unknown_names
from worker.telemetry import configure_logs, log

if TYPE_CHECKING:
    from worker.ledger.database import Database

# Some events were bad, or the answer is no. Usage errors exit with 2.
FAILED = 1
HALTED = 3

_REPEATABLE = "it is safe to run again"

Work = Callable[[Settings], Awaitable[bool | None]]


def execute(work: Work, *, until_stopped: bool = False, caution: str | None = None) -> NoReturn:
    """`work` returns False to fail. A signal cancels it, and its clean-up still runs.

    Work that is not safe to repeat gives a `caution`, for when it may or may not have committed.
    """
    spare_the_collector()
    try:
        settings = load_settings()
        configure_logs(settings.log_level)
        for name in unknown_names():
            log.warning("unknown setting", name=name)
        sys.exit(uvloop.run(_interruptible(work, settings, until_stopped, caution or _REPEATABLE)))
    except (Halt, Retry, Park, Refused) as fault:
        advice = f"; {caution}" if caution and isinstance(fault, Retry) else ""
        complain(f"maxshapley: {plain(str(fault))}{advice}")
        sys.exit(FAILED if isinstance(fault, Refused) else HALTED)


def on_ledger(
    work: Callable[[Settings, "Database"], Awaitable[bool | None]], caution: str | None = None
) -> NoReturn:
    from worker.storage import open_database

    async def opened(settings: Settings) -> bool | None:
        async with open_database(settings) as database:
            return await work(settings, database)

    execute(opened, caution=caution)


async def _interruptible(work: Work, settings: Settings, until_stopped: bool, advice: str) -> int:
    task = asyncio.ensure_future(work(settings))
    received: list[int] = []

    def interrupt(number: int) -> None:
        received.append(number)
        task.cancel()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as by nohup
            asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
    try:
        return FAILED if await task is False else 0
    except asyncio.CancelledError:
        if until_stopped:
            return 0
        complain(f"maxshapley: interrupted before the end; {advice}")
        return 128 + received[0]
