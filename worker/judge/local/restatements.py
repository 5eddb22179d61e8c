"""Support in other words or in another language, found by the embeddings of sentences."""

from collections.abc import Callable, Iterator
from functools import cache
from heapq import nlargest
from itertools import islice

from worker.judge.local.assertion import Assertions, ramp
from worker.judge.local.key_points import Answer, KeyPoint, Role, part_held
from worker.judge.local.models import Models, Vector
from worker.judge.local.sentences import is_question, sentence_spans
from worker.judge.local.words import language_of, terms
from worker.records import Span

_MAX_SENTENCES = 48
_MAX_SCANNED_SENTENCES = 2000
_LEAST_HELD = 0.3
_SHORT_SOURCE_CHARS = 150
_LANGUAGE_SAMPLE_CHARS = 2000
# Less than for the key point's own words, since the models confuse like with same.
_MOST_SUPPORT = 0.8
# The cosines between which support rises to that.
_SAME = (0.65, 0.85)
# In English the inference model decides, for a sentence that comes this near.
_ASK_FROM = 0.65


class Restatements:
    """For one answer, whose embeddings are made once for all of its sources."""

    def __init__(self, answer: Answer, models: Models) -> None:
        self.answer = answer
        self._meaning = cache(models.meaning)
        self._language = cache(
            lambda: "en" if answer.english else language_of(f"{answer.query} {answer.text}")
        )

    def find(
        self,
        text: str,
        unsettled: dict[int, Span | None],
        assertions: Assertions,
        checkpoint: Callable[[], None],
    ) -> Iterator[tuple[int, float, Span]]:
        """A key point's position, its support and the evidence.

        `unsettled` holds the key points to look for, each with its best passage by words.
        """
        foreign = language_of(text[:_LANGUAGE_SAMPLE_CHARS]) != self._language()
        roles = (Role.STATEMENT, Role.REPLY) if foreign else (Role.STATEMENT,)
        points = {at: p for at in unsettled if (p := self.answer.key_points[at]).role in roles}
        whole = foreign or len(text) <= _SHORT_SOURCE_CHARS
        # Embedding is slow, so it is not spent on a page that the answer draws its words from.
        if not points or not (whole or len(unsettled) == len(self.answer.key_points)):
            return
        if whole:
            candidates = [(span, points) for span in self._any(text)]
        else:
            candidates = _likeliest(text, points, unsettled)
        for span, sought in candidates:
            checkpoint()
            found = list(self._restated(text[slice(*span)], span, sought, assertions, foreign))
            yield from ((at, level, span) for at, level in found)
            if not (whole or found):
                return

    def _any(self, text: str) -> list[Span]:
        """Those that share a name or a number come first, and then the earliest."""
        spans = islice(sentence_spans(text), _MAX_SCANNED_SENTENCES)
        return nlargest(
            _MAX_SENTENCES,
            (span for span in spans if not is_question(text[slice(*span)])),
            key=lambda span: part_held(self.answer.worth, set(terms(text[slice(*span)]))),
        )

    def _restated(
        self,
        sentence: str,
        span: Span,
        points: dict[int, KeyPoint],
        assertions: Assertions,
        foreign: bool,
    ) -> Iterator[tuple[int, float]]:
        english = self.answer.english and not foreign
        meaning, said = assertions.meaning(sentence), set(terms(sentence))
        cosines = {at: self._cosine(meaning, point.text) for at, point in points.items()}
        nearest = max(cosines.values())
        for at, point in points.items():
            if not foreign and self._has_another_subject(point, said):
                continue
            cosine = cosines[at]
            if point.role is Role.REPLY:
                # Any sentence on the query is near "query reply", whether or not it has the reply.
                cosine *= part_held(point.worth, said) == 1
            elif not english and (whole := self._cosine(meaning, point.sentence)) > nearest:
                cosine = whole  # a translation of all the sentence's clauses
            if english:
                same = assertions.entailed(point, span) if cosine >= _ASK_FROM else 0
            else:
                same = ramp(cosine, *_SAME)
            if same and (asserted := assertions.of_restatement(point, span, english)):
                yield at, _MOST_SUPPORT * same * asserted

    def _has_another_subject(self, point: KeyPoint, said: set[str]) -> bool:
        """It keeps some of the claim's words but not its subject, which the models miss."""
        subject = next(iter(point.worth), "")
        is_missing = subject in self.answer.asked and subject not in said
        return is_missing and not said.isdisjoint(point.worth)

    def _cosine(self, meaning: Vector, text: str) -> float:
        return float((meaning * self._meaning(text)).sum())


def _likeliest(
    text: str, points: dict[int, KeyPoint], passages: dict[int, Span | None]
) -> list[tuple[Span, dict[int, KeyPoint]]]:
    """Sentences of the passages, each with its key point, by how much of that they hold."""
    held: dict[tuple[Span, int], float] = {}
    for at, point in points.items():
        offset, stop = passages[at] or (0, 0)
        for start, end in sentence_spans(passage := text[offset:stop]):
            part = part_held(point.worth, set(terms(passage[start:end])))
            if part >= _LEAST_HELD and not is_question(passage[start:end]):
                held[(offset + start, offset + end), at] = part * sum(point.worth.values()) ** 0.5
    best = nlargest(_MAX_SENTENCES, held, key=held.__getitem__)
    return [(span, {at: points[at]}) for span, at in best]
