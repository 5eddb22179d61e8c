"""How an answer's shares follow from its scores, one key point and one step at a time."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from worker.console.sheet import Sheet
from worker.credit.split import split
from worker.records import FULL_SUPPORT, UNIT, Account, Contribution, Kind


@dataclass(frozen=True, slots=True)
class Step:
    low: int
    high: int
    players: list[int]  # who reach it, the best first
    worth: int  # in credits, as are all the parts below

    @property
    def each(self) -> int:
        return self.worth // len(self.players)


@dataclass(frozen=True, slots=True)
class Working:
    """Of one key point. It is for showing only: each part is rounded down on its own."""

    steps: list[Step]
    earned: list[int]  # by each source, before any redistribution
    unsupported: int


def workings(sheet: Sheet) -> list[Working]:
    """The sheet must hold every source."""
    return [_working(sheet, column) for column in range(len(sheet.weights))]


def most_alone(sheet: Sheet) -> list[int]:
    """For each key point, what the sheet's sources would earn if there were no others."""
    ranks = sheet.policy.corroboration
    bests = map(max, zip(*(row.scores for row in sheet.rows), strict=True))
    return [
        weight * best * ranks[0] // (FULL_SUPPORT * sum(ranks))
        for weight, best in zip(sheet.weights, bests, strict=False)
    ]


def _working(sheet: Sheet, column: int) -> Working:
    weight = sheet.weights[column]
    sources = [
        Contribution(
            r.id, r.url, b"", Account(Kind.PROVIDER, r.provider), r.player, [r.scores[column]], []
        )
        for r in sheet.rows
    ]
    shares = split(sources, [1], 0, replace(sheet.policy, unsupported="keep"))
    return Working(
        _steps(sources, weight, sheet.policy.corroboration),
        [weight * credits // UNIT for credits in shares.credits],
        weight * shares.unsupported // UNIT,
    )


def _steps(sources: list[Contribution], weight: int, corroboration: Sequence[int]) -> list[Step]:
    best: dict[int, int] = defaultdict(int)
    for source in sources:
        best[source.player] = max(best[source.player], *source.scores)
    ranked = sorted(best, key=lambda player: -best[player])
    steps = []
    for low, high in pairwise(sorted({0, *best.values()})):
        players = [player for player in ranked if best[player] >= high]
        worth = weight * (high - low) * sum(corroboration[: len(players)])
        steps.append(Step(low, high, players, worth // (FULL_SUPPORT * sum(corroboration))))
    return steps
