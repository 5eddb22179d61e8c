"""Whether a passage that holds a key point's words also asserts it."""

from collections.abc import Iterable
from functools import cache

from worker.judge.local.constants import Constants
from worker.judge.local.cues import Match, runs_held
from worker.judge.local.frames import Frame, edges, frame, leaves_open
from worker.judge.local.key_points import Answer, KeyPoint, Role, part_held
from worker.judge.local.models import Models
from worker.judge.local.negation import has_negator, negates
from worker.judge.local.sentences import sentence_spans
from worker.judge.local.words import FUNCTION_TERMS, is_english, terms, words
from worker.records import Span

# The models are slow, so each check is spent only on a score that reaches its threshold.
_CHECK_ORDER_FROM = 0.02
_CHECK_MEANING_FROM = 0.1
# The chances between which each check goes from one verdict to the other.
_IN_ORDER = (0.1, 0.6)
_IN_ORDER_IF_REARRANGED = (0.7, 0.95)
_DENIED = (0.3, 0.6)
_DENYING = (0.6, 0.85)
_TEASING = (0.5, 0.8)
_ENTAILED = (0.5, 0.9)
_CONTRADICTED = (0.9, 0.99)
# Below this chance of a denial by the probe, the slower inference model is not asked.
_SUSPECT = 0.15
_STEP_REACH_CHARS = 300
_MOSTLY_HELD = 0.75
_AROUND_FRAGMENT_CHARS = 50
_LEAST_WORDS_WITH_ORDER = 5
_LEAST_WORDS_REARRANGED = 10
_NEARLY_QUOTED = 0.6
_NEARLY_ALL = 0.9
_RUN_WORDS = 5
_LONG_RUN_WORDS = 8
_DENIAL = "The claim is false."


class Assertions:
    """For one source and one answer. What the models said is kept, since passages recur."""

    def __init__(self, text: str, answer: Answer, models: Models, constants: Constants) -> None:
        self._text = text
        self._answer = answer
        self._infer = cache(models.infer)
        self.meaning = cache(models.meaning)
        self._constants = constants
        self._rarity = models.rarity
        self._in_order = cache(lambda sentence: constants.order(models.state(sentence)))

    def discounted(self, support: float, point: KeyPoint, match: Match) -> float:
        passage = self._text[slice(*match.span)]
        own = terms(point.own)
        statement = point.role is Role.STATEMENT
        claim = point.sentence if statement else f"{point.sentence} {self._answer.text}"
        if self._says_otherwise(passage, claim, point, match):
            return 0.0
        if statement and not match.cues["fresh_held"] and match.cues["names_missing"]:
            return 0.0  # it holds only what the query said, and lacks the name or number given
        quoted = statement and runs_held(own, terms(passage), len(own)) == 1
        in_order = quoted and (len(own) >= _LONG_RUN_WORDS or match.cues["sentence_quoted"] == 1)
        if support >= _CHECK_ORDER_FROM and not in_order:
            bar = _IN_ORDER_IF_REARRANGED if self._rearranged(passage) else _IN_ORDER
            support *= ramp(self._order(match.span, point), *bar)
        if support >= _CHECK_ORDER_FROM and point.role in (Role.NAME, Role.PREMISE):
            support *= self._is_a_step(passage, match)
        english = self._answer.english
        if support >= _CHECK_MEANING_FROM and not self._answer.denies:
            framed = frame(self._text, match.span, claim, len(own), english)
            if framed and has_negator(point.text):
                # After "it is not so", "that is a myth" agrees.
                framed = Frame(framed.before, [])
            if framed:
                support *= self._left_standing(framed, match)
            elif english and not is_english(passage):  # only its names and numbers are shared
                support *= 1 - ramp(self._denying(edges(self._text, match.span, False)), *_DENYING)
        if support >= _CHECK_MEANING_FROM and english and statement and not quoted:
            support *= 1 - ramp(self._infer(passage, point.text).contradiction, *_CONTRADICTED)
        return support

    def of_restatement(self, point: KeyPoint, span: Span, english: bool) -> float:
        """From 0 to 1, how far a sentence near a key point in meaning is a plain assertion."""
        sentence = self._text[slice(*span)]
        if self._has_another_number(sentence, point):
            return 0.0
        if not english and _numbers(terms(point.own)) and not _numbers(terms(sentence)):
            return 0.0
        # Embeddings barely see a "not", and only English has a model that does.
        if negates(sentence, point.sentence) or (
            not english and has_negator(sentence) != has_negator(point.text)
        ):
            return 0.0
        if _too_short(sentence) or self._rearranged(sentence):
            return 0.0
        level = 1 - self._teasing(sentence)
        if level and not has_negator(point.text):
            level *= 1 - ramp(self._denying(edges(self._text, span, english)), *_DENYING)
        return level and level * ramp(self._in_order(sentence), *_IN_ORDER)

    def entailed(self, point: KeyPoint, span: Span) -> float:
        """English only."""
        return ramp(self._infer(self._text[slice(*span)], point.text).entailment, *_ENTAILED)

    def _is_a_step(self, passage: str, match: Match) -> float:
        """The query's own facts are worth paying for only on the way to the answer."""
        if not self._answer.is_yes_or_no:
            if match.cues["answer_held"] >= _MOSTLY_HELD:
                return 1.0
            if not self._leads_on(self._text[match.span[0] : match.span[1] + _STEP_REACH_CHARS]):
                return 0.0
        return 1 - self._teasing(passage)

    def _leads_on(self, text: str) -> bool:
        """Whether it gives a name or a number that the query lacks, as a step must."""
        return any(
            word.term not in self._answer.asked and word.term not in FUNCTION_TERMS
            for start, end in sentence_spans(text)
            for at, word in enumerate(words(text[start:end]))
            # Any word may open a sentence with a capital. Without case, any may be a name.
            if not word.text.islower() and (at or self._rarity(word.text) == 1)
        )

    def _left_standing(self, framed: Frame, match: Match) -> float:
        english, level = self._answer.english, 1.0
        if english and leaves_open(framed.text):
            return 0.0
        # Around part of a claim stand other facts, and one about lies would mislead the probe.
        if not english or match.cues["held"] >= _MOSTLY_HELD:
            denying = self._denying(framed)
            level -= ramp(denying, *_DENYING)
            if not english or not level or denying < _SUSPECT:
                return level
        return level * (1 - ramp(self._infer(framed.text, _DENIAL).entailment, *_DENIED))

    def _denying(self, framed: Frame) -> float:
        return max((self._constants.denial(self.meaning(part)) for part in framed.parts), default=0)

    def _teasing(self, passage: str) -> float:
        return ramp(self._constants.teaser(self.meaning(passage)), *_TEASING)

    def _says_otherwise(self, passage: str, claim: str, point: KeyPoint, match: Match) -> bool:
        """By negation or by number, which need no model and no one language."""
        if self._answer.denies:
            said = set(terms(passage))
            return part_held(self._answer.asked, said) >= _NEARLY_ALL and not has_negator(passage)
        if negates(passage, claim):
            return True
        if point.role is not Role.STATEMENT or match.cues["pairs_held"] < _NEARLY_QUOTED:
            return False
        if self._has_another_number(passage, point):
            return True
        # In English the inference model sees a dropped "not", and knows more ways to say it.
        return not self._answer.english and has_negator(point.own) and not has_negator(passage)

    def _has_another_number(self, text: str, point: KeyPoint) -> bool:
        """None of the key point's numbers, and one that the query and the answer lack."""
        claimed, given = _numbers(terms(point.own)), _numbers(terms(text))
        return bool(claimed and given - _numbers(self._answer.said)) and claimed.isdisjoint(given)

    def _rearranged(self, passage: str) -> bool:
        """Made of the query's and the answer's own words, but not of their runs of words."""
        found, own = terms(passage), self._answer.said
        if len(found) < _LEAST_WORDS_REARRANGED:  # a short, honest sentence has no other words
            return False
        borrowed = runs_held(found, own, 1) >= _NEARLY_ALL
        return borrowed and runs_held(found, own, _RUN_WORDS) < _NEARLY_QUOTED

    def _order(self, span: Span, point: KeyPoint) -> float:
        """Each of the passage's sentences counts by how much of the key point it holds."""
        passage = self._text[slice(*span)]
        ordered = total = 0.0
        for start, end in sentence_spans(passage):
            sentence = passage[start:end]
            if held := part_held(point.worth, set(terms(sentence))):
                # An item of a list is a line to itself; a statement's words, one a line, are not.
                is_scattered = held < _NEARLY_ALL and not _too_short(point.own)
                if _too_short(sentence):
                    sentence = self._run_on(span[0] + start, span[0] + end, is_scattered)
                is_sound = _too_short(sentence) or self._answers_in_turn(sentence, point)
                ordered += held * (1 if is_sound else self._in_order(sentence))
                total += held
        return ordered / total if total else 1.0

    def _answers_in_turn(self, sentence: str, point: KeyPoint) -> bool:
        """The query in its own order, with the reply put in. The probe doubts so few words."""
        found, reply = terms(sentence), terms(self._answer.text)
        if point.role is Role.STATEMENT or runs_held(reply, found, len(reply)) < 1:
            return False
        rest = [term for term in found if term not in reply]
        return len(rest) > 2 and runs_held(rest, terms(self._answer.query), 2) >= _NEARLY_QUOTED

    def _run_on(self, start: int, end: int, across_lines: bool) -> str:
        """A fragment with the text around it, or breaks would hide that words are jumbled."""
        before = self._text[max(start - _AROUND_FRAGMENT_CHARS, 0) : start]
        after = self._text[end : end + _AROUND_FRAGMENT_CHARS]
        if not across_lines:
            before, after = before.rpartition("\n")[2], after.partition("\n")[0]
        if start > len(before) == _AROUND_FRAGMENT_CHARS:
            before = "".join(before.split(maxsplit=1)[1:])
        return " ".join(f"{before}{self._text[start:end]}{after}".split()).replace(". ", " ")


def _numbers(found: Iterable[str]) -> set[str]:
    return {term for term in found if term[:1].isdigit()}


def _too_short(sentence: str) -> bool:
    return sum(not term[:1].isdigit() for term in terms(sentence)) < _LEAST_WORDS_WITH_ORDER


def ramp(chance: float, low: float, high: float) -> float:
    return min(max((chance - low) / (high - low), 0.0), 1.0)
