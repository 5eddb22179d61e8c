"""That the benchmark still runs. Its figures depend on the machine, so none is checked."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from benchmarks.commands import COMMANDS, WITH_THE_LOCAL_JUDGE
from worker.cli import app


@pytest.mark.usefixtures("postgres", "kafka")  # skips if they cannot be installed
def test_it_reports_each_figure_with_what_it_was_taken_from():
    arguments = ["--quick", "--json", "--only", "credits", "posting"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "benchmarks", *arguments], cwd=Path(__file__).parents[1]
    )
    figures = json.loads(printed)
    assert list(figures) == ["credits_200_by_64", "ledger_vs_single"]
    ledger = figures["ledger_vs_single"]
    assert ledger["value"] == ledger["basis"]["batched_per_s"] / ledger["basis"]["single_per_s"]
    assert ledger["met"] == (ledger["value"] >= 4)


def test_every_command_that_ends_by_itself_is_timed():
    names = [
        f"{name} {inner}".strip()
        for name, command in typer.main.get_command(app).commands.items()
        for inner in getattr(command, "commands", [""])
    ]
    timed = [f"{line} " for line in COMMANDS + WITH_THE_LOCAL_JUDGE]
    untimed = [name for name in names if not any(t.startswith(f"{name} ") for t in timed)]
    assert untimed == ["serve", "dev", "live"]
