"""An answer as small statements, each with a weight. The sources play no part in this."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

from worker.judge.local.clauses import Clause, Referents, clauses, has_verb, names_in, query_clauses
from worker.judge.local.filler import substance
from worker.judge.local.markdown import Line, plain_lines
from worker.judge.local.sentences import MAX_SENTENCE_CHARS, is_question, sentence_spans
from worker.judge.local.words import FUNCTION_TERMS, is_english, terms, words

MAX_KEY_POINTS = 64
_MAX_QUERY_FACTS = 5  # of each role
_MAX_PREVIEW_TERMS = 3
_SOUGHT_TERMS = 2
_FEW_WORDS_CHARS = 70
# An answer that repeats this much of its query can be understood without it.
_SELF_CONTAINED = 0.5
_BORROWED_WORTH = 0.5
_LEAST_SENTENCE_TERMS = 5
_LEAST_INTRODUCTION_TERMS = 7
_MAX_COUNT_DIGITS = 2
_YEAR = re.compile(r"(19|20)\d\d")
_ANNOUNCES = re.compile(r"\b(here|below|these) (are|is)\b|\bhere.s\b", re.IGNORECASE)
_NO = frozenset(
    terms("no not nein nicht non não nee nie nu hayır không нет όχι لا नहीं 不是 いいえ")
)
_YES_OR_NO = _NO | frozenset(terms("yes ja oui sí sim tak da evet vâng да ναι نعم हाँ 是的 はい"))

Rarity = Callable[[str], float]
Worth = dict[str, float]  # what each term counts for


class Role(StrEnum):
    STATEMENT = "statement"
    REPLY = "reply"  # a few words that mean something only beside the query
    NAME = "name"  # something that the query of such a reply names
    PREMISE = "premise"  # a clause of that query


@dataclass(frozen=True, slots=True)
class KeyPoint:
    text: str
    weight: int
    role: Role
    own: str  # the part of the text that is not there for context
    worth: Worth
    sentence: str  # that it was taken from; the query, for a reply and its facts
    context: Worth  # of that sentence


@dataclass(frozen=True, slots=True)
class Answer:
    query: str
    text: str
    english: bool
    key_points: list[KeyPoint]
    asked: Worth  # of the query
    sought: Worth  # its first terms that are no names, which say what kind of thing it asks for
    worth: Worth
    said: list[str]  # the terms of the query and the answer, in order

    @property
    def is_yes_or_no(self) -> bool:
        return _only_yes_or_no(self.text)

    @property
    def denies(self) -> bool:
        """It only says no, so what supports it is the query's negation."""
        return self.is_yes_or_no and not _NO.isdisjoint(terms(self.text))


def read_answer(query: str, answer: str, rarity: Rarity) -> Answer:
    # A long query ends with its question more often than it starts with it.
    query = " ".join(query[-MAX_SENTENCE_CHARS:].split())
    sentences = [
        Line(stated, line.lead)
        for line in plain_lines(answer)
        if not line.introduces or _states_something(line.text, query)
        for start, end in sentence_spans(line.text)
        if terms(stated := substance(line.text[start:end]))
        # A title that the query offers as a choice may end in a question mark.
        and (not is_question(stated) or (stated in query and stated != query))
    ]
    text = " ".join(_led(sentence).text for sentence in sentences)
    english = is_english(text) or is_english(f"{query} {text}")
    asked, worth = worth_of(query, rarity), worth_of(text, rarity)
    if _is_few_words(text) and asked and part_held(asked, worth) < _SELF_CONTAINED:
        points = _reply(query, text, rarity)
    else:
        points = _statements(query, sentences, english, rarity)
    sought = dict([*_unnamed(query, asked).items()][:_SOUGHT_TERMS])
    return Answer(query, text, english, points, asked, sought, worth, terms(f"{query} {text}"))


def worth_of(text: str, rarity: Rarity) -> Worth:
    return {w.term: rarity(w.text) for w in words(text) if w.term not in FUNCTION_TERMS}


def part_held(worth: Worth, held: Worth | set[str]) -> float:
    total = sum(worth.values())
    return sum(value for term, value in worth.items() if term in held) / total if total else 0.0


def _states_something(introduction: str, query: str) -> bool:
    """Whether a list's introduction has a fact of its own, and does not just announce the list."""
    asked = FUNCTION_TERMS.union(terms(query))
    fresh = [word for word in words(introduction) if word.term not in asked]
    # A small number is likely to count the items, and a year to date them.
    numbers = [w.text for w in fresh if w.text[0].isdigit() and len(w.text) > _MAX_COUNT_DIGITS]
    if not is_english(introduction):
        return not all(map(_YEAR.fullmatch, numbers))
    if introduction.istitle() or _ANNOUNCES.search(introduction):
        return False
    named = any(word.start and word.text[0].isupper() for word in fresh)
    return has_verb(introduction) and (
        named or bool(numbers) or len(fresh) >= _LEAST_INTRODUCTION_TERMS
    )


def _is_few_words(text: str) -> bool:
    is_sentence = text.endswith((".", "!", "。")) and len(terms(text)) >= _LEAST_SENTENCE_TERMS
    return 0 < len(text) <= _FEW_WORDS_CHARS and not is_sentence


def _only_yes_or_no(text: str) -> bool:
    found = set(terms(text))
    return not _YES_OR_NO.isdisjoint(found) and found <= _YES_OR_NO | FUNCTION_TERMS


def _led(line: Line) -> Clause:
    return Clause(line.lead and f"{line.lead}:", line.text)


def _statements(query: str, lines: list[Line], english: bool, rarity: Rarity) -> list[KeyPoint]:
    referents = Referents(query)
    points: dict[str, KeyPoint] = {}
    for line in lines:
        sentence = _led(line).text
        context = worth_of(sentence, rarity)
        whole = line.lead or not english or len(lines) > MAX_KEY_POINTS // 2
        for clause in [_led(line)] if whole else clauses(sentence, referents):
            own = worth_of(clause.own, rarity)
            if own.keys() - _YES_OR_NO:
                borrowed = worth_of(clause.borrowed, rarity)
                scale = _BORROWED_WORTH
                if line.lead and borrowed:  # however long, it counts for no more than its item
                    scale = min(scale, sum(own.values()) / sum(borrowed.values()))
                worth = {term: value * scale for term, value in borrowed.items()} | own
                weight = len(terms(clause.own))
                points[clause.text] = KeyPoint(
                    clause.text, weight, Role.STATEMENT, clause.own, worth, sentence, context
                )
    return _thinned(_without_previews(list(points.values())))


def _without_previews(points: list[KeyPoint]) -> list[KeyPoint]:
    """An opening such as "Ada Lovelace." adds nothing when a later statement says it in full."""
    if points and any(points[0].worth.keys() < later.worth.keys() for later in points[1:]):
        return points[1:] if len(points[0].worth) <= _MAX_PREVIEW_TERMS else points
    return points


def _thinned(points: list[KeyPoint]) -> list[KeyPoint]:
    """In a very long answer, the longest statement of each stretch stands for all of it."""
    if len(points) <= MAX_KEY_POINTS:
        return points
    cuts = [len(points) * at // MAX_KEY_POINTS for at in range(MAX_KEY_POINTS + 1)]
    stretches = [points[start:end] for start, end in pairwise(cuts)]
    return [
        replace(max(stretch, key=lambda p: p.weight), weight=sum(p.weight for p in stretch))
        for stretch in stretches
    ]


def _reply(query: str, reply: str, rarity: Rarity) -> list[KeyPoint]:
    """The reply takes half the weight, and the query's facts take the rest."""
    asked = worth_of(query, rarity)
    facts = [(Role.NAME, name) for name in names_in(query)[:_MAX_QUERY_FACTS]]
    facts += [(Role.PREMISE, part) for part in query_clauses(query)[:_MAX_QUERY_FACTS]]
    points = [
        KeyPoint(
            f"{fact} (in: {query})" if fact != query else fact, 1, role, fact, worth, query, asked
        )
        for role, fact in facts
        if (worth := worth_of(fact, rarity))
    ]
    if _only_yes_or_no(reply):
        # No source says "yes": the answer rests on what they say of the things asked about.
        return points
    worth = worth_of(reply, rarity) or dict.fromkeys(terms(reply), 1.0)
    if _is_one_step(query, worth, asked):
        points = []
    return [
        KeyPoint(f"{query} {reply}", len(points) or 1, Role.REPLY, reply, worth, query, asked),
        *points,
    ]


def _is_one_step(query: str, reply: Worth, asked: Worth) -> bool:
    """It asks one thing about one name, so nothing short of the reply is a step towards it."""
    is_simple = len(names_in(query)) == len(_unnamed(query, asked)) == 1
    return is_simple and not reply.keys() <= asked.keys()


def _unnamed(query: str, asked: Worth) -> Worth:
    named = terms(" ".join(names_in(query)))
    return {term: value for term, value in asked.items() if term not in named}
