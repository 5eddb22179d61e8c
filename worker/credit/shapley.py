"""Exact Shapley values of the max-sum game, in O(m log m) for each key point.

Sort one key point's scores upwards. Each step from a score to the next is shared equally by
the players that reach it. What a player gets of a step is shared the same way among its own
members (the Owen value), so one scan serves every level: players, providers, sources.

Worth is held in whole numbers over one common denominator, so nothing is rounded.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, starmap
from struct import Struct

import numpy as np
from numpy.typing import NDArray

from worker.credit.limbs import Limb, from_limbs, to_limbs

Integers = NDArray[np.int64]
Labels = Sequence[int]

# A sort key is a group, a score and a place, in fields of this width. No two are equal, so each
# group has exactly one best source, and tied scores are a step of zero.
_FIELD_BITS = 21
_FIELD = (1 << _FIELD_BITS) - 1
_SCORE_BITS = 16  # as they are packed


def shapley_values(
    scores: Sequence[Sequence[int]],
    weights: Sequence[int],
    groupings: Sequence[Labels] = (),
    corroboration: Sequence[int] = (1,),
) -> tuple[list[int], int]:
    """Each source's value of the weighted sum of best scores: numerators and their denominator.

    `scores` has a row for each source and a column for each key point. `groupings` labels the
    sources with small integers, outermost first; each grouping divides the one before it.
    `corroboration` weighs the best player's score, the second best, and so on.
    """
    count = len(scores)
    if not count or not weights:
        return [0] * count, 1
    packed = b"".join(starmap(Struct(f"{len(weights)}H").pack, scores))
    matrix = np.frombuffer(packed, np.uint16).reshape(count, -1).T.astype(np.int64, order="C")

    players = groupings[0] if groupings else range(count)
    sizes = Counter(players)
    crowded = [at for at, player in enumerate(players) if sizes[player] > 1]
    levels = _inner_levels([*groupings, range(count)], crowded) if crowded else []
    inner_scale = math.prod(_scale(most) for _, _, most in levels)
    growth = sum(weights) * inner_scale << _SCORE_BITS
    portions, bits = _portions(len(sizes), tuple(corroboration), growth.bit_length())

    heights = matrix * np.array(weights, dtype=portions.dtype)[:, None]
    outermost = _Scan(matrix, None, players)
    steps = outermost.steps(heights)
    inner_scans = [
        (_Scan(matrix[:, crowded], outer, inner), np.array(_parts(most, (1,)), portions.dtype))
        for outer, inner, most in levels
    ]
    totals = []
    # A limb at a time, since larger arrays would each take new pages from the system.
    for limb in portions:
        worth = outermost.shared(steps, limb)
        total = worth.sum(axis=0) * inner_scale
        if levels:
            worth = worth[:, crowded]
            for scan, parts in inner_scans:
                worth = scan.shared(scan.steps(worth), parts)
            total[crowded] = worth.sum(axis=0)
        totals.append(total)
    denominator = sum(weights) * sum(corroboration) * _scale(len(sizes)) * inner_scale
    return from_limbs(totals, bits), denominator


def _inner_levels(groupings: list[Labels], sources: list[int]) -> list[tuple[Labels, Labels, int]]:
    """Each grouping of these sources that is divided by the next, and into how many at most."""
    levels: list[tuple[Labels, Labels, int]] = []
    for outer, inner in pairwise([labels[at] for at in sources] for labels in groupings):
        most = max(Counter(dict(zip(inner, outer, strict=True)).values()).values())
        if most > 1:
            levels.append((outer, inner, most))
    return levels


class _Scan:
    """Shares each outer group's steps among the inner groups that reach them. None is one group.

    Arrays have a row for each key point and a column for each source.
    """

    def __init__(self, scores: Integers, outer: Labels | None, inner: Labels) -> None:
        points, count = scores.shape
        columns, rows = np.arange(count), np.arange(0, points * count, count)[:, None]
        keys = scores << _FIELD_BITS | columns
        self._order = _sorted(keys, outer) + rows
        self._places = np.empty_like(self._order)
        self._places.put(self._order, rows + columns)
        self._starts: Integers | None = None
        ends: Integers | int = count
        if outer is not None:
            sizes = _sizes(outer)
            self._starts, ends = sizes.cumsum() - sizes, sizes.cumsum().repeat(sizes)

        self._reaching = ends - columns
        if len(set(inner)) < count:
            # An inner group reaches a step if its best source stands at that step or above it.
            is_best = np.zeros(points * count, dtype=np.int64)
            is_best[_sorted(keys, inner)[:, _sizes(inner).cumsum() - 1] + rows] = 1
            is_best = is_best.take(self._order)
            so_far = is_best.cumsum(axis=1)
            self._reaching = so_far[:, np.atleast_1d(ends - 1)] - so_far + is_best

    def steps(self, worth: Limb) -> Limb:
        """`worth` is what each source's outer group earns up to that source's score."""
        heights = worth.take(self._order)
        steps = heights.copy()
        steps[:, 1:] -= heights[:, :-1]
        if (starts := self._starts) is not None:
            steps[:, starts] = heights[:, starts]
        return steps

    def shared(self, steps: Limb, portions: Limb) -> Limb:
        """The same for its inner group, if of a step that c reach each gets `portions[c]`."""
        earned: Limb = steps * portions.take(self._reaching)
        if (starts := self._starts) is not None:
            # Each group climbs from nothing.
            earned[:, starts[1:]] -= np.add.reduceat(earned, starts, axis=1)[:, :-1]
        return earned.cumsum(axis=1, out=earned).take(self._places)


def _sorted(keys: Integers, groups: Labels | None) -> Integers:
    """For each key point, the sources by group and then by score."""
    if groups is not None:
        keys = keys | np.array(groups) << 2 * _FIELD_BITS
    return np.sort(keys, axis=1) & _FIELD


def _sizes(groups: Labels) -> Integers:
    sizes = np.bincount(groups)
    return sizes[sizes > 0]


@lru_cache(maxsize=256)
def _portions(most: int, corroboration: tuple[int, ...], growth_bits: int) -> tuple[Limb, int]:
    return to_limbs(_parts(most, corroboration), growth_bits)


def _parts(most: int, corroboration: tuple[int, ...]) -> list[int]:
    """What each of 0, 1, ... `most` gets of a step that they reach, times their scale."""
    scale = _scale(most)
    return [0, *(scale // c * sum(corroboration[:c]) for c in range(1, most + 1))]


@lru_cache
def _scale(most: int) -> int:
    return math.lcm(*range(1, most + 1))
