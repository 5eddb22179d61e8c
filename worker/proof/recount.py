"""An answer's shares from its anonymised scores.

This scan shares no code with the one that posts, so each is a check on the other.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import TypedDict

from worker.credit.allocation import divide
from worker.records import FULL_SUPPORT, Split


class Game(TypedDict):
    revenue: str
    currency: str | None
    judge: list[str | None]
    unsupported: str
    corroboration: list[int]
    weights: list[int]
    # Position, account, player, owner and scores, in the order that settles ties.
    # All but the scores are numbers that mean nothing outside this answer.
    sources: list[tuple[int, int, int, int, list[int]]]


def recount(game: Game) -> Split:
    """In the order of the game's sources. Raises ValueError or TypeError for an invalid game."""
    weights, corroboration, sources = game["weights"], game["corroboration"], game["sources"]
    if not corroboration or min([*weights, *corroboration]) <= 0:
        raise ValueError("a weight is not positive")
    count = len(sources)
    _, numbers, players, owners, scores = zip(*sources, strict=True) if sources else [()] * 5
    # Each of the three levels divides by a count, and this keeps every division whole.
    scale = math.lcm(*range(1, count + 1)) ** 3
    worth = list(accumulate([0, *corroboration, *[0] * count]))
    values = [0] * count
    every = [0, *chain.from_iterable(scores)]
    if min(every) < 0 or max(every) > FULL_SUPPORT:
        raise ValueError("a score is out of range")
    levels = (players, owners, range(count))
    for weight, *column in zip(weights, *scores, strict=True):
        height = weight * scale
        members = [(score * height, at) for at, score in enumerate(column) if score]
        members.sort()
        _share(members, levels, worth, values)

    accounts: dict[int, list[int]] = {}
    for at, number in enumerate(numbers):
        accounts.setdefault(number, []).append(at)
    denominator = (sum(weights) or 1) * sum(corroboration) * scale
    revenue = int(game["revenue"])
    return divide(values, denominator, list(accounts.values()), revenue, game["unsupported"])


def _share(
    members: list[tuple[int, int]],
    levels: Sequence[Sequence[int]],
    worth: list[int] | None,
    values: list[int],
) -> None:
    """Walk up the members' heights. Each step goes in equal parts to the groups that reach it."""
    group_of = levels[0]
    best = {group_of[source]: source for _, source in members}
    reaching = len(best)
    below = earned = 0
    climbing: dict[int, list[tuple[int, int]]] = {}
    for height, source in members:
        earned += (height - below) * (worth[reaching] if worth else 1) // reaching
        below, group = height, group_of[source]
        if best[group] != source:
            climbing.setdefault(group, []).append((earned, source))
            continue
        reaching -= 1
        if group in climbing:
            _share([*climbing[group], (earned, source)], levels[1:], None, values)
        else:
            values[source] += earned
