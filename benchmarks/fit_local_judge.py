"""Fits the local judge's constants on labelled files, and writes them into the package.

Usage: python benchmarks/fit_local_judge.py FILE[:WEIGHT]...

It first reports each file's figures on rows that were held out of the fit. Those are for the
scales alone, without the checks of assertion, which `maxshapley eval` includes.
"""

import json
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from random import Random

import numpy as np
from fit_probes import fit_denial, fit_order, fit_teaser
from fit_scales import Example, fit_scales
from fit_tricks import echo, mention

from worker.credit.shapley import shapley_values
from worker.evaluation.labels import Labelled, decode_labelled
from worker.evaluation.measures import jaccard, misallocated, scaled
from worker.events.answer import Source
from worker.events.decode import Limits
from worker.judge.local.constants import FILE, Constants, Scale
from worker.judge.local.cues import matches, passages_for
from worker.judge.local.download import fetch
from worker.judge.local.key_points import Role, read_answer
from worker.judge.local.models import PUBLISHED, Models
from worker.judge.local.support import score_of
from worker.records import Delivery

# Model-written answers in whole sentences, by id, for rows whose own answer is a few words.
# They give the fit statements that join two sources' facts, beside sources on the same topic.
RETOLD = Path(__file__).with_name("fit_answers.jsonl")
RETOLD_WEIGHT = 2.0
# The last hop of a question may share no word with it, and then looks like a bare mention.
# This part of the short answers gets such a mention to reject: more resists, fewer finds hops.
MENTIONED = 0.5
FOLDS = 3


def main(arguments: Sequence[str], models: Models) -> None:
    files, weights = {}, {"retold": RETOLD_WEIGHT}
    for argument in arguments:
        path, _, weight = argument.partition(":")
        lines = filter(bytes.strip, Path(path).read_bytes().splitlines())
        deliveries = (Delivery(line, path, datetime.now(UTC)) for line in lines)
        files[path] = [decode_labelled(delivery, Limits()) for delivery in deliveries]
        weights[path] = float(weight or 1)
    order, denial, teaser = (
        fit(list(files.values()), models) for fit in (fit_order, fit_denial, fit_teaser)
    )
    files["retold"] = list(retold([row for rows in files.values() for row in rows]))

    examples = {
        name: [(fold(row), example(row, weights[name] / len(rows), models)) for row in rows]
        for name, rows in files.items()
    }
    usable = [(at, one) for own in examples.values() for at, one in own if one.key_points]
    folds = [fit_scales([one for at, one in usable if at != out]) for out in range(FOLDS)]
    for name, own in examples.items():
        held_out = np.mean([measure(one, folds[at]) for at, one in own], axis=0)
        line = "{}: Jaccard {:.3f}, misallocated {:.3f}, made-up share {:.3f}"
        print(line.format(Path(name).stem, *held_out))
    scales = fit_scales([one for _, one in usable])
    constants = Constants(scales=scales, order=order, denial=denial, teaser=teaser)
    FILE.write_text(constants.model_dump_json(indent=1) + "\n")


def fold(row: Labelled) -> int:
    """By the query, so that one question's answers are held out together."""
    return zlib.crc32(row.event.query.encode()) % FOLDS


def retold(rows: Sequence[Labelled]) -> Iterator[Labelled]:
    answers = {r["id"]: r["answer"] for r in map(json.loads, RETOLD.read_bytes().splitlines())}
    for row in rows:
        if answer := answers.get(row.event.id):
            yield replace(row, event=row.event.model_copy(update={"answer": answer}))


def example(row: Labelled, weight: float, models: Models) -> Example:
    """With made-up sources added, last, that deserve nothing."""
    event, random = row.event, Random(row.event.id)
    answer = read_answer(event.query, event.answer, models.rarity)
    planted = [echo(event.query, random)]
    if random.random() < MENTIONED and any(p.role is Role.REPLY for p in answer.key_points):
        planted.append(mention(answer.text, random))
    sources = [*event.sources, *(Source.model_validate({"text": text}) for text in planted)]
    found = [
        matches(answer, source, passages_for(answer, source.text, lambda: None), models)
        if answer.key_points
        else []
        for source in sources
    ]
    shares = row.gold_shares or [at in row.relevant for at in range(len(event.sources))]
    shares = scaled([*shares, *(0 for _ in planted)])
    return Example(answer.key_points, found, shares, bool(row.gold_shares), len(planted), weight)


def measure(one: Example, scales: dict[Role, Scale]) -> tuple[float, float, float]:
    """Jaccard and the misallocated part without the made-up sources, then their share."""
    scores = [
        [
            score_of(scales[point.role](match.cues)) if match else 0
            for point, match in zip(one.key_points, row, strict=True)
        ]
        for row in one.matches
    ]
    weights, real = [point.weight for point in one.key_points], len(scores) - one.planted
    shares = scaled(shapley_values(scores[:real], weights)[0])
    return (
        jaccard(shares, [at for at, share in enumerate(one.shares) if share]),
        misallocated(shares, one.shares[:real]) if one.exact else np.nan,
        sum(scaled(shapley_values(scores, weights)[0])[real:]),
    )


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit(__doc__)
    main(sys.argv[1:], Models(*map(fetch, PUBLISHED), threads=1))
