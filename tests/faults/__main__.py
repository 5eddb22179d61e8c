"""Run real workers through seeded faults, and audit the ledger. Exits with 1 on any finding."""

import argparse
import asyncio
import json
import logging
import shutil
import sys
import tempfile
from pathlib import Path

from tests.faults.faults import plan
from tests.faults.rig import open_rig
from tests.faults.run import run
from tests.faults.servers import MortalKafka, MortalPostgres

_FINDINGS_SHOWN = 10


async def _measure(folder, options):
    async with (
        MortalKafka(folder / "kafka") as kafka,
        MortalPostgres(folder / "postgres") as postgres,
        open_rig(folder, kafka, postgres, options.seed) as rig,
    ):
        return await run(rig, options.seed, options.answers, plan(options.seed, options.faults))


def _print(figures):
    for name, value in figures.items():
        if name != "findings":
            parts = [f"{k}: {v}" for k, v in value.items()] if isinstance(value, dict) else [value]
            print(f"{name:24}{', '.join(map(str, parts))}")
    for check, found in figures["findings"].items():
        print(f"FAILED {check} ({len(found)}):", *found[:_FINDINGS_SHOWN], sep="\n  ")
    if not figures["findings"]:
        print("Nothing lost, nothing doubled, no worker stuck.")


def main():
    parser = argparse.ArgumentParser("python -m tests.faults", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--answers", type=int, default=20_000, help="at least this many")
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    # It logs every failed connection while the broker is down.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    folder = Path(tempfile.mkdtemp(prefix="maxshapley-faults-"))
    print(f"Logs and data are in {folder}, and stay there if the run fails.", file=sys.stderr)
    figures = asyncio.run(_measure(folder, options))
    if options.json:
        print(json.dumps(figures, indent=2))
    else:
        _print(figures)
    if figures["findings"]:
        sys.exit(1)
    shutil.rmtree(folder)


main()
