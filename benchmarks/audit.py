"""Audit queries and console pages, on a ledger from `benchmarks.large_ledger` that is closed.

python -m benchmarks.audit HOME

The ledger is only read, apart from a token that is revoked at the end.
"""

import sys
from pathlib import Path

import numpy as np
import uvloop

from benchmarks.client import audit_paths, open_client, timed
from benchmarks.llm_server import llm_server
from benchmarks.rig import Rig, forget_outside_settings

_PROVIDERS = ["p0", "p100"]
_REPEATS, _TARGET_MS = 40, 200


async def main(home: Path) -> None:
    forget_outside_settings()
    async with llm_server() as url:
        rig = Rig({"home": home, "llm_base_url": url, "llm_model": "stub", "log_level": "error"})
        async with open_client(rig) as client:
            print(f"{'median':>8}{'p95':>8}  ms, of {_REPEATS} requests in turn ({_TARGET_MS})")
            for path in await audit_paths(client, _PROVIDERS):
                await timed(client, path)
                times = [await timed(client, path) for _ in range(_REPEATS)]
                median, p95 = np.percentile(times, [50, 95])
                missed = ", missed" * int(p95 > _TARGET_MS)
                print(f"{median:8.1f}{p95:8.1f}  {path[:80]}{missed}", flush=True)


if __name__ == "__main__":
    uvloop.run(main(Path(sys.argv[1]).absolute()))
