"""That the benchmark still runs. Its figures depend on the machine, so none is checked."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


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
