"""The fitted constants. benchmarks/fit_local_judge.py writes their file."""

import math
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from worker.judge.local.cues import Cues
from worker.judge.local.key_points import Role
from worker.judge.local.models import Vector

FILE = Path(__file__).with_name("constants.json")
_SHORTFALL = 0.25
_MOST_HELD = 0.62


def ceiling(cues: Cues) -> float:
    """The most that a passage can earn for the part of a key point's terms that it holds.

    Labels name sources, not key points, so the curve alone would let a source that is plainly
    relevant earn for a key point that it barely touches.
    """
    held = cues["held"]
    return min(1 - _SHORTFALL * (1 - held), (held / _MOST_HELD) ** 2)


class Scale(BaseModel):
    """A logistic curve from a match's cues to support."""

    bias: float
    weights: dict[str, float]

    def __call__(self, cues: Cues) -> float:
        logit = self.bias + sum(self.weights[name] * cue for name, cue in cues.items())
        return ceiling(cues) * _logistic(logit)


class Probe(BaseModel):
    """A logistic curve from a model's vector for a text to the chance that it is of some kind."""

    bias: float
    weights: list[float]

    def __call__(self, state: Vector) -> float:
        return _logistic(self.bias + float(np.multiply(self.weights, state).sum()))


class Constants(BaseModel):
    scales: dict[Role, Scale]
    order: Probe  # its words are in order
    denial: Probe  # it denies what stands beside it
    teaser: Probe  # it only promises to say something

    @classmethod
    def load(cls) -> Self:
        return cls.model_validate_json(FILE.read_bytes())


def _logistic(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
