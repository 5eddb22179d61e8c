"""Audit queries and console pages, on a large ledger whose month is closed."""

from pathlib import Path

import numpy as np

from benchmarks.client import audit_paths, open_client, timed
from benchmarks.llm_server import llm_server
from benchmarks.rig import Rig, forget_outside_settings

_PROVIDERS = ["p0", "p100"]
_REPEATS, _TARGET_MS = 40, 200


async def print_audit_times(home: Path) -> None:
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
