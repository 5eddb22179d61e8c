"""The worker's figures, each measured beside its baseline in the same run."""

import argparse
import json
import sys
from dataclasses import asdict

import uvloop

from benchmarks.attributions import attributions
from benchmarks.credits import credits
from benchmarks.figures import Figure
from benchmarks.latency import latency
from benchmarks.memory import memory
from benchmarks.posting import posting
from benchmarks.rig import open_rig
from benchmarks.scaling import scaling
from benchmarks.throughput import throughput
from worker.cli.output import print_table
from worker.collector import spare_the_collector
from worker.telemetry import configure_logs

PARTS = {
    part.__name__: part
    for part in (credits, posting, throughput, latency, attributions, scaling, memory)
}


async def measure(names: list[str], quick: bool) -> list[Figure]:
    figures = []
    async with open_rig() as rig:
        for name in names:
            print(f"Measuring {name}", file=sys.stderr)
            figures += await PARTS[name](rig, quick)
    return figures


def _row(figure: Figure) -> list[str]:
    basis = (f"{k} {v if isinstance(v, str) else round(v, 2)}" for k, v in figure.basis.items())
    target = figure.target + ", missed" * (figure.met is False)
    return [figure.name, f"{figure.value:.2f} {figure.unit}", target, "; ".join(basis)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="shorter runs, on less input")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    asked = parser.parse_args()
    configure_logs("error")
    spare_the_collector()
    figures = uvloop.run(measure(asked.only, asked.quick))
    if asked.json:
        print(json.dumps({f.name: asdict(f) | {"met": f.met} for f in figures}, indent=2))
    else:
        print_table(["figure", "measured", "target", "from"], list(map(_row, figures)))


if __name__ == "__main__":
    main()
