"""The pretrained models. Each reads one input at a time: in a batch, neighbours move scores."""

import math
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from worker.judge.local.convert import encoder_spec
from worker.judge.local.download import Published

RANKER = Published(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
    "1427fd652930e4ba29e8149678df786c240d8825",
    encoder_spec,
)
INFERENCE = Published(
    "cross-encoder/nli-MiniLM2-L6-H768", "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d", encoder_spec
)
EMBEDDER = Published(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    encoder_spec,
)
PUBLISHED = (RANKER, INFERENCE, EMBEDDER)

_START, _END, _UNKNOWN = 0, 2, 3  # <s>, </s> and <unk>, in every vocabulary
_MAX_EMBEDDED_TOKENS = 126  # as in its training
_MAX_TOKENS = 512
_MAX_CLAIM_TOKENS = 160
# The ranker's vocabulary is sorted by frequency, over a hundred languages.
_COMMON_LOG_RANK = 4.0
_RARE_LOG_RANK = 11.0
_LEAST_RARITY = 0.05

Vector = NDArray[np.float32]


class Reading(NamedTuple):
    logits: Vector
    states: Vector  # a row for each token of the second text


class CrossEncoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._encoder = ctranslate2.Encoder(str(folder), inter_threads=threads, intra_threads=1)
        self._head = load_file(folder / "head.safetensors")

    def ids(self, text: str) -> list[int]:
        """Text that spells a control token stays text."""
        encoded = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, truncation=None
        )
        # The ranker's vocabulary also lists them as ordinary pieces.
        return [token for token in encoded.ids if token > _END]

    def read(self, first: list[int], second: list[int]) -> Reading:
        ids = [_START, *first, _END, _END, *second, _END]
        states = np.array(self._encoder.forward_batch([ids]).last_hidden_state)[0]
        pooled = np.tanh(self._linear("dense", states[0]))
        return Reading(self._linear("out_proj", pooled), states[len(first) + 3 :])

    def _linear(self, name: str, vector: Vector) -> Vector:
        # Not a matrix product, which would wake BLAS's own threads.
        weight, bias = (self._head[f"classifier.{name}.{part}"] for part in ("weight", "bias"))
        result: Vector = (weight * vector).sum(axis=1) + bias
        return result


class Inference(NamedTuple):
    contradiction: float
    entailment: float
    neutral: float


class Models:
    def __init__(self, ranker: Path, inference: Path, embedder: Path, *, threads: int) -> None:
        self._ranker = CrossEncoder(ranker, threads)
        self._inference = CrossEncoder(inference, threads)
        self._embedder = ctranslate2.Encoder(str(embedder), inter_threads=threads, intra_threads=1)

    def rarity(self, word: str) -> float:
        """From near 0 for the commonest words to 1, whatever the event's sources hold."""
        log_rank = sum(math.log(token + 1) for token in self._ranker.ids(word))
        scaled = (log_rank - _COMMON_LOG_RANK) / (_RARE_LOG_RANK - _COMMON_LOG_RANK)
        return min(max(scaled, _LEAST_RARITY), 1.0)

    def can_read(self, word: str) -> bool:
        return _UNKNOWN not in self._ranker.ids(word)

    def relevance(self, query: str, passage: str) -> float:
        """As a logit, in any language."""
        reading = self._ranker.read(*_fitted(self._ranker.ids(query), self._ranker.ids(passage)))
        return float(reading.logits[0])

    def state(self, sentence: str) -> Vector:
        """The ranker's mean state over a sentence, which shows whether its words are in order."""
        mean: Vector = self._ranker.read(*_fitted([], self._ranker.ids(sentence))).states.mean(0)
        return mean

    def meaning(self, text: str) -> Vector:
        """A unit vector, near those of texts that say the same in any language."""
        # The embedder has the ranker's vocabulary, and a second copy of that is large.
        ids = [_START, *self._ranker.ids(text)[:_MAX_EMBEDDED_TOKENS], _END]
        mean: Vector = np.array(self._embedder.forward_batch([ids]).last_hidden_state)[0].mean(0)
        return mean / math.sqrt(np.square(mean).sum())

    def infer(self, passage: str, claim: str) -> Inference:
        """English only."""
        claimed, read = _fitted(self._inference.ids(claim), self._inference.ids(passage))
        odds = np.exp(self._inference.read(read, claimed).logits)
        return Inference(*(odds / odds.sum()).tolist())


def _fitted(claim: list[int], passage: list[int]) -> tuple[list[int], list[int]]:
    # Passages are short enough to fit, unless nearly every character is a token of its own.
    claim = claim[:_MAX_CLAIM_TOKENS]
    return claim, passage[: _MAX_TOKENS - len(claim) - 4]
