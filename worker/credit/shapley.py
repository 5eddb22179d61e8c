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

from worker.credit.limbs import Limbs, from_limbs, to_limbs

Integers = NDArray[np.int64]
Labels = Sequence[int]

# A sort key is a group, a score and a place, in fields of this width. No two are equal, so each
# group has exactly one best source, and tied scores are a step of zero.
_FIELD_BITS = 21
_FIELD = (1 << _FIELD_BITS) - 1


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
    growth = sum(weights) * inner_scale << 16
    portions, bits = _portions(len(sizes), tuple(corroboration), growth.bit_length())

    heights = (matrix * np.array(weights, dtype=portions.dtype)[:, None])[None]
    worth = _share_steps(heights, matrix, None, players, portions)
    totals = worth.sum(axis=1) * inner_scale
    if levels:
        worth, matrix = worth[:, :, crowded], matrix[:, crowded]
        for outer, inner, most in levels:
            parts = np.array([_parts(most, (1,))], dtype=worth.dtype)
            worth = _share_steps(worth, matrix, outer, inner, parts)
        totals[:, crowded] = worth.sum(axis=1)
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


def _share_steps(
    worth: Limbs, scores: Integers, outer: Labels | None, inner: Labels, portions: Limbs
) -> Limbs:
    """Share each outer group's steps among the inner groups that reach them. None is one group.

    `worth` is what a source's outer group earns up to that source's score, by limb, key point and
    source. The result is the same for its inner group. Of a step that c reach, each gets
    `portions[:, c]`.
    """
    points, count = scores.shape
    keys = scores << _FIELD_BITS | np.arange(count)
    rows = np.arange(0, points * count, count)[:, None]
    order = _sorted(keys, outer) + rows
    sizes = None if outer is None else _sizes(outer)
    ends = count if sizes is None else sizes.cumsum().repeat(sizes)

    if len(set(inner)) == count:
        reaching = (ends - np.arange(count))[None]
    else:
        # An inner group reaches a step if its best source stands at that step or above it.
        is_best = np.zeros(points * count, dtype=np.int64)
        is_best[_sorted(keys, inner)[:, _sizes(inner).cumsum() - 1] + rows] = 1
        is_best = is_best.take(order)
        so_far = is_best.cumsum(axis=1)
        reaching = so_far[:, np.atleast_1d(ends - 1)] - so_far + is_best

    heights = worth.reshape(len(worth), -1).take(order, axis=1)
    steps = heights.copy()
    steps[:, :, 1:] -= heights[:, :, :-1]
    if sizes is not None:
        starts = sizes.cumsum() - sizes
        steps[:, :, starts] = heights[:, :, starts]
    earned: Limbs = steps * portions.take(reaching, axis=1)
    if sizes is not None:
        # Each group climbs from nothing.
        earned[:, :, starts[1:]] -= np.add.reduceat(earned, starts, axis=2)[:, :, :-1]
    earned.cumsum(axis=2, out=earned)

    places = np.empty_like(order)
    places.put(order, np.arange(order.size))
    return earned.reshape(len(earned), -1).take(places, axis=1)


def _sorted(keys: Integers, groups: Labels | None) -> Integers:
    """For each key point, the sources by group and then by score."""
    if groups is not None:
        keys = keys | np.array(groups) << 2 * _FIELD_BITS
    return np.sort(keys, axis=1) & _FIELD


def _sizes(groups: Labels) -> Integers:
    sizes = np.bincount(groups)
    return sizes[sizes > 0]


@lru_cache(maxsize=256)
def _portions(most: int, corroboration: tuple[int, ...], growth_bits: int) -> tuple[Limbs, int]:
    return to_limbs(_parts(most, corroboration), growth_bits)


def _parts(most: int, corroboration: tuple[int, ...]) -> list[int]:
    """What each of 0, 1, ... `most` gets of a step that they reach, times their scale."""
    scale = _scale(most)
    return [0, *(scale // c * sum(corroboration[:c]) for c in range(1, most + 1))]


@lru_cache
def _scale(most: int) -> int:
    return math.lcm(*range(1, most + 1))
