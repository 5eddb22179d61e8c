"""Settlement on large ledgers: each step's time and memory, then the audit queries' times.

python -m benchmarks.settlement FOLDER [ANSWERS...]

A ledger that FOLDER already holds is used again. Each is closed in a copy.
"""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil
from sqlalchemy.ext.asyncio import AsyncConnection

from benchmarks.audit import print_audit_times
from benchmarks.large_ledger import MONTH, PROVIDERS, build, post_answers, settings_at
from worker.cli.output import print_table
from worker.collector import spare_the_collector
from worker.ledger.balances import balances
from worker.ledger.database import Database
from worker.settlement.statements import month_summary
from worker.storage import open_database

_SIZES = (100_000, 1_000_000)
_UNSEALED = 1000
_LOOK_EVERY_S = 0.05


async def query_ms(
    database: Database, query: Callable[[AsyncConnection], Awaitable[object]]
) -> str:
    """The median of nine, from the request to the last Python object."""
    times = []
    for _ in range(9):
        started_at = time.perf_counter()
        async with database.snapshot() as connection:
            await query(connection)
        times.append(time.perf_counter() - started_at)
    return f"{median(times) * 1000:.0f} ms"


def command(home: Path, words: str, output: str = os.devnull) -> str:
    """Its time, and the most memory that it and its children held. PostgreSQL runs apart."""
    own = {name: value for name, value in os.environ.items() if not name.startswith("MAXSHAPLEY_")}
    started_at, peak = time.perf_counter(), 0
    with (home / output).open("wb") as file:
        arguments = [sys.executable, "-m", "worker", *words.split()]
        process = psutil.Popen(
            arguments, env=own | {"MAXSHAPLEY_HOME": str(home)}, stdout=file, cwd=home
        )
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(p.memory_info().rss for p in (process, *process.children())))
            time.sleep(_LOOK_EVERY_S)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return f"{time.perf_counter() - started_at:.1f} s, {peak / 1e6:.0f} MB"


async def measure(home: Path, answers: int) -> dict[str, str]:
    registry = (f"p{n},Publisher {n},p{n}.example" for n in range(PROVIDERS))
    claims = (f"p{n},,d{n}.example" for n in range(100, 200))
    (home / "providers.csv").write_text("\n".join(["provider,name,match", *registry, *claims]))
    figures = {}
    async with open_database(settings := settings_at(home)) as database:
        async with database.transaction() as connection:
            await connection.exec_driver_sql("ANALYZE")  # as autovacuum would have
        await post_answers(database, settings, range(answers, answers + _UNSEALED))
        figures["`balances`, the query"] = await query_ms(database, balances)
        figures["The largest provider's month summary, the query"] = await query_ms(
            database, lambda connection: month_summary(connection, MONTH, "p0")
        )
        command(home, "pool set 2026-01 1000000.00 USD")
        command(home, "public-key", "key.pem")
        for words, output in {
            "balances": os.devnull,
            "providers import providers.csv": os.devnull,
            "close 2026-01": os.devnull,
            "payouts export 2026-01": os.devnull,
            "statement 2026-01 --provider p0 --format html": os.devnull,
            "statement 2026-01 --provider p50": "s.json",
            "statement 2026-01 --provider p50 --format evidence": "e.jsonl",
            "check s.json e.jsonl --public-key key.pem": os.devnull,
            "verify": os.devnull,
        }.items():
            figures[f"`{words}`"] = command(home, words, output)
            print(answers, words, figures[f"`{words}`"], file=sys.stderr)
    return figures


async def main(folder: Path, sizes: list[int]) -> None:
    columns = []
    for answers in sizes:
        built, copy = folder / str(answers), folder / "copy"
        if not built.exists():
            sealing_s = await build(built, answers)
            print(f"{answers} answers were sealed in {sealing_s:.0f} s", file=sys.stderr)
        shutil.copytree(built, copy)
        try:
            columns.append(await measure(copy, answers))
            print(f"On {answers:,} answers")
            await print_audit_times(copy)
        finally:
            shutil.rmtree(copy)
    print_table(
        ["answers", *map(str, sizes)], [[step, *(c[step] for c in columns)] for step in columns[0]]
    )


if __name__ == "__main__":
    spare_the_collector()  # as every command and the server do
    asyncio.run(main(Path(sys.argv[1]).absolute(), list(map(int, sys.argv[2:] or _SIZES))))
