"""What `POST /v1/attributions` adds to the judge's two round trips, at 50 requests a second."""

import asyncio
import time

import numpy as np
import orjson

from benchmarks.client import open_client, timed
from benchmarks.figures import Figure
from benchmarks.llm_server import ROUND_TRIP_S
from benchmarks.rig import Rig
from benchmarks.traffic import answer

_PER_SECOND, _WARM_UP = 50, 100


async def attributions(rig: Rig, quick: bool) -> list[Figure]:
    """Timed from a fixed schedule, so that a slow reply hides no later one."""
    count = _WARM_UP + _PER_SECOND * (10 if quick else 60)
    bodies = [orjson.dumps(answer(number)) for number in range(count)]

    async def added_ms(body: bytes, due: float) -> float:
        await asyncio.sleep(due - time.monotonic())
        await timed(client, "/v1/attributions", body)
        return 1000 * (time.monotonic() - due - 2 * ROUND_TRIP_S)

    async with open_client(await rig.fresh()) as client:
        start = time.monotonic() + 0.5
        times = await asyncio.gather(
            *(added_ms(body, start + number / _PER_SECOND) for number, body in enumerate(bodies))
        )
    median, p99 = np.percentile(times[_WARM_UP:], [50, 99])
    return [
        Figure("post_adds_median", median, "ms", at_most=20),
        Figure("post_adds_p99", p99, "ms", at_most=60),
    ]
