"""Unbounded integers as rows of 64-bit ones, which numpy adds and scales many times faster.

A number is the sum of `limbs[k] << bits * k`. Nothing is carried until the end, so each limb is
kept short enough to grow by a known factor without overflowing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Limb = NDArray[Any]
# With more limbs than this, Python's own integers are the faster.
_MOST_LIMBS = 24


def to_limbs(numbers: Sequence[int], growth_bits: int) -> tuple[Limb, int]:
    """A row for each limb, and the bits in one. No number is negative, and not all are 0."""
    length, bits = max(numbers).bit_length(), 63 - growth_bits
    if length > bits * _MOST_LIMBS:
        return np.array([numbers], dtype=object), 0
    mask = (1 << bits) - 1
    rows = [[number >> shift & mask for number in numbers] for shift in range(0, length, bits)]
    return np.array(rows, dtype=np.int64), bits


def from_limbs(limbs: Sequence[Limb], bits: int) -> list[int]:
    numbers: list[int]
    *lower, numbers = [limb.tolist() for limb in limbs]
    for row in reversed(lower):
        numbers = [(number << bits) + limb for number, limb in zip(numbers, row, strict=True)]
    return numbers
