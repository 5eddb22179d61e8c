"""What one source shows of its support for each key point, as numbers for the fitted scale."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import regex

from worker.events.answer import Source
from worker.judge.local.key_points import Answer, KeyPoint, Role, Worth, part_held
from worker.judge.local.models import Models
from worker.judge.local.passages import best_passages
from worker.judge.local.words import content_terms, terms, words
from worker.records import Span

# Below this part of a key point's terms, a passage is not considered at all.
_LEAST_HELD = 0.2
_NEAR_CHARS = 300
_LEAD_CHARS = 200
_MAX_TITLE_CHARS = 120
_MAX_TOPIC_TERMS = 6
_LEAD_TOPIC_TERMS = 3
_TITLE_SUFFIX = regex.compile(r" [(|–—-].*|, .*")
# How much the rest of the query counts in choosing the passage for a reply or a fact of it.
_QUERY_PULL = 0.5

Cues = dict[str, float]


class Match(NamedTuple):
    span: Span
    cues: Cues


class _Page:
    """A source. Its title and opening words say what its later sentences are about."""

    def __init__(self, source: Source) -> None:
        self.text = source.text
        self.title = (source.title or "")[:_MAX_TITLE_CHARS]
        self._lead = terms(self.text[:_LEAD_CHARS])

    @cached_property
    def topic(self) -> set[str]:
        named = content_terms(_TITLE_SUFFIX.sub("", self.title))[:_MAX_TOPIC_TERMS]
        return set(named or content_terms(self.text[:_LEAD_CHARS])[:_LEAD_TOPIC_TERMS])

    def near(self, span: Span) -> list[str]:
        around = self.text[max(span[0] - _NEAR_CHARS, 0) : span[1] + _NEAR_CHARS]
        return [*terms(self.title), *self._lead, *terms(around)]


class Passages(NamedTuple):
    """Where a source holds most of the words sought; None where it holds none."""

    of_points: list[Span | None]
    gist: Span | None  # of a short answer together with its query


def passages_for(answer: Answer, text: str, checkpoint: Callable[[], None]) -> Passages:
    sought = [*map(_sought, answer.key_points), answer.worth | answer.asked]
    *of_points, gist = best_passages(text, sought, checkpoint)
    return Passages(of_points, gist)


def matches(
    answer: Answer, source: Source, passages: Passages, models: Models
) -> list[Match | None]:
    """One for each key point; None where its passage has too few of the terms."""
    page, points = _Page(source), answer.key_points
    found = [
        _match(answer, point, page, span)
        for point, span in zip(points, passages.of_points, strict=True)
    ]
    if points[0].role is not Role.STATEMENT and any(found):
        gist = f"{page.title}: {page.text[slice(*passages.gist or (0, 0))]}".removeprefix(": ")
        relevance = models.relevance(f"{answer.query} {answer.text}", gist)
        for match in filter(None, found):
            match.cues["relevance"] = relevance
    return found


def _sought(point: KeyPoint) -> Worth:
    if point.role is Role.STATEMENT:
        return point.worth
    pull = _QUERY_PULL * sum(point.worth.values()) / sum(point.context.values())
    return {term: value * pull for term, value in point.context.items()} | point.worth


def _match(answer: Answer, point: KeyPoint, page: _Page, span: Span | None) -> Match | None:
    if span is None:
        return None
    said = terms(page.text[slice(*span)])
    held = {*said, *page.topic}
    # What a key point borrows says only what it is about, so the passage needs a term of its own.
    stated = point.worth.keys() & terms(point.own)
    if part_held(point.worth, held) < _LEAST_HELD or stated.isdisjoint(said):
        return None
    around = page.near(span)
    near, own, query = set(around), terms(point.own), terms(answer.query)
    fresh = _fresh(point.worth, answer)
    written = words(point.text if point.role is Role.STATEMENT else point.own)
    names = {word.term for word in written if word.text[0].isupper() or word.text[0].isdigit()}
    name_pairs = {pair for pair in _runs([w.term for w in written], 2) if names.issuperset(pair)}
    topic_named = _part_named(page.topic, answer.worth | answer.asked)
    cues = {
        "held": part_held(point.worth, held),
        "held_amount": _amount(point.worth, held),
        "size": math.log(len(point.worth)),
        "fresh_held": part_held(fresh or point.worth, held),
        "fresh_amount": _amount(fresh, held),
        "pairs_held": runs_held(own, said, 2),
        "triples_held": runs_held(own, said, 3),
        "phrase_held": runs_held(own, around, len(own)),
        "names_amount": _amount(point.worth, names & held),
        "names_missing": _amount(point.worth, names - near),
        "name_pairs_missing": math.log1p(len(name_pairs - _runs(around, 2))),
        "numbers_amount": _amount(point.worth, {term for term in held if term[:1].isdigit()}),
        "sentence_held": part_held(point.context, near),
        "sentence_quoted": runs_held(terms(point.sentence), around, 6),
        "answer_held": part_held(_fresh(answer.worth, answer), near),
        "query_held": part_held(answer.asked, near),
        "sought_held": part_held(answer.sought, held),
        "query_pairs_held": runs_held(query, around, 2),
        "query_echoed": max(2 * runs_held(query, around, 3) - 1, 0),
        "topic_in_point": _part_named(page.topic, point.worth),
        "topic_named": topic_named,
        "topic_whole": float(topic_named == 1),
        "spread": math.log1p((span[1] - span[0]) / (len(point.own) + 100)),
    }
    return Match(span, cues)


def runs_held(wanted: Sequence[str], found: Sequence[str], length: int) -> float:
    """The part of the runs of `length` terms that stand in `found` too."""
    length = min(length, len(wanted))
    runs = _runs(wanted, length)
    return len(runs & _runs(found, length)) / len(runs) if runs else 0.0


def _runs(found: Sequence[str], length: int) -> set[tuple[str, ...]]:
    return set(zip(*(found[at:] for at in range(length)), strict=False))


def _fresh(worth: Worth, answer: Answer) -> Worth:
    """What the query did not already say."""
    return {term: value for term, value in worth.items() if term not in answer.asked}


def _amount(worth: Worth, held: set[str]) -> float:
    return math.log1p(sum(value for term, value in worth.items() if term in held))


def _part_named(topic: set[str], worth: Worth) -> float:
    return sum(term in worth for term in topic) / len(topic) if topic else 0.0
