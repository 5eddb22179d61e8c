"""From 200 sources' scores for 64 key points to their credits and money."""

import random
import timeit
from statistics import median

from benchmarks.figures import Figure
from benchmarks.rig import Rig
from worker.credit.split import split
from worker.records import FULL_SUPPORT, Account, Contribution, Kind, Policy

_SOURCES, _KEY_POINTS = 200, 64


async def credits(_: Rig, quick: bool) -> list[Figure]:
    games = 50 if quick else 500
    alone, in_fours = (
        median(_split_ms(random.Random(seed), providers) for seed in range(games))
        for providers in (_SOURCES, _SOURCES // 4)
    )
    basis: dict[str, float | str] = {"ms_with_four_sources_a_provider": in_fours}
    return [Figure("credits_200_by_64", alone, "ms", at_most=2, basis=basis)]


def _split_ms(draw: random.Random, providers: int) -> float:
    """Every score is drawn from the whole range, so ties and zeros save nothing."""
    sources = [
        Contribution(
            source_id=str(at),
            url=None,
            digest=draw.randbytes(16),
            account=Account(Kind.PROVIDER, f"p{at % providers}"),
            player=at % providers,
            scores=draw.choices(range(FULL_SUPPORT + 1), k=_KEY_POINTS),
            evidence=[],
        )
        for at in range(_SOURCES)
    ]
    weights = draw.choices(range(1, 21), k=_KEY_POINTS)
    return 1000 * timeit.timeit(lambda: split(sources, weights, 4_000_000, Policy()), number=1)
