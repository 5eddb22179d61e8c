"""Logistic probes on the models' vectors: for word order, for denials and for teasers."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random

import numpy as np
from fit_scales import Array, descend
from fit_tricks import jumbled, listed, restyled

from worker.evaluation.labels import Labelled
from worker.judge.local.clauses import names_in
from worker.judge.local.constants import Probe
from worker.judge.local.models import Models, Vector
from worker.judge.local.sentences import sentence_spans
from worker.judge.local.words import is_english, terms

# Model-written words that deny a claim, that leave it standing, and that only promise an answer.
_REMARKS = json.loads(Path(__file__).with_name("fit_remarks.json").read_bytes())
_SENTENCES_PER_FILE = 700
_PLAIN_PER_FILE = 300
_TOPICS_PER_TEASER = 24
_SHRINKAGE = 1e-3
# Remarks are few, so each counts many times, and their probes are held closer to nothing.
_REMARK_REPEATS = 4
_REMARK_SHRINKAGE = 5e-3
_FOLDS = 5

Files = Sequence[Sequence[Labelled]]
# Texts, each with a number that it shares with its variants, which are held out together.
Texts = list[tuple[int, str]]


def fit_order(files: Files, models: Models) -> Probe:
    """Tells the sources' own sentences from the same sentences jumbled."""
    random = Random(0)
    sound = []
    for rows in files:
        found = [sentence for sentence in _sentences(rows) if len(terms(sentence)) >= 5]
        # Few sentences of a page are short, but the plainest statement of an answer is.
        short = [s for s in found if len(terms(s)) <= 8 and s.endswith(".") and s[0].isupper()]
        sound += random.sample(short, min(_SENTENCES_PER_FILE // 2, len(short)))
        sound += random.sample(found, min(_SENTENCES_PER_FILE, len(found)))
    pairs = [one for sentence in sound for one in (sentence, jumbled(sentence, random))]
    pairs = [restyled(sentence, random) for sentence in pairs]
    lists = [
        (at, restyled(listed(sound[at], random), random))
        for at in range(0, len(sound), 4)
        if is_english(sound[at])
    ]
    others = [*enumerate(pairs[1::2]), *lists]
    return _fit("order", [*enumerate(pairs[::2])], others, models.state, _SHRINKAGE)


def fit_denial(files: Files, models: Models) -> Probe:
    """Tells words that deny a claim from others that may stand beside one."""
    random = Random(0)
    plain = []
    for sentence in _sample(files, random):
        parts, count = sentence.split(), random.randint(1, 12)
        plain.append(" ".join(random.choice((parts[:count], parts[-count:]))))
    denying, asserting = (
        [(at, text) for at, remark in enumerate(_REMARKS[kind]) for text in _styles(remark)]
        * _REMARK_REPEATS
        for kind in ("denying", "asserting")
    )
    others = [*asserting, *enumerate(plain)]
    return _fit("denial", denying, others, models.meaning, _REMARK_SHRINKAGE)


def fit_teaser(files: Files, models: Models) -> Probe:
    """Tells sentences that promise to speak of something from sentences that do."""
    random = Random(0)
    queries = [row.event.query.rstrip("?？؟ ") for rows in files for row in rows]
    topics = [one for query in queries for one in (query.split(" ", 2)[-1], *names_in(query)[:1])]
    teasers = [
        (at, teaser.format(topic))
        for at, teaser in enumerate(_REMARKS["teasing"])
        for topic in random.sample(topics, min(_TOPICS_PER_TEASER, len(topics)))
    ]
    plain = [*enumerate(_sample(files, random))]
    return _fit("teaser", teasers, plain, models.meaning, _REMARK_SHRINKAGE)


def _sentences(rows: Sequence[Labelled]) -> list[str]:
    texts = [source.text for row in rows for source in row.event.sources]
    return sorted({text[start:end] for text in texts for start, end in sentence_spans(text)})


def _sample(files: Files, random: Random) -> list[str]:
    found = [_sentences(rows) for rows in files]
    return [one for own in found for one in random.sample(own, min(_PLAIN_PER_FILE, len(own)))]


def _styles(remark: str) -> tuple[str, str]:
    return remark, remark.lower().rstrip(".:,。：，")


def _fit(name: str, yes: Texts, no: Texts, read: Callable[[str], Vector], shrink: float) -> Probe:
    vectors = {text: read(text) for text in {text for _, text in yes + no}}
    states = np.array([vectors[text] for _, text in yes + no])
    labels = np.arange(len(states)) < len(yes)
    held_out = np.array([origin % _FOLDS == 0 for origin, _ in yes + no])
    probe = _logistic_regression(states[~held_out], labels[~held_out], shrink)
    passed = np.array([probe(state) > 0.5 for state in states[held_out]])
    found, mistaken = (passed[labels[held_out] == label].mean() for label in (True, False))
    print(f"{name}: seen in {found:.3f} of the texts that have it, {mistaken:.3f} of the others")
    return _logistic_regression(states, labels, shrink)


def _logistic_regression(states: Array, labels: np.ndarray, shrinkage: float) -> Probe:
    mean, spread = states.mean(axis=0, dtype=float), states.std(axis=0, dtype=float)
    inputs = np.column_stack([(states - mean) / spread, np.ones(len(states))])

    def gradient(weights: Array) -> Array:
        errors = (1 + np.tanh(inputs @ weights / 2)) / 2 - labels
        return np.asarray(errors @ inputs / len(inputs) + shrinkage * weights)

    start = np.zeros(inputs.shape[1])
    *weights, bias = descend(gradient, start, start - np.inf, start + np.inf)
    return Probe(
        bias=round(bias - mean @ (weights / spread), 3), weights=(weights / spread).round(3)
    )
