"""What a source says around a claim that it repeats.

An inference model takes any passage that holds a claim's words as proof, even one that calls
the claim a myth. With those words cut out, it reads the rest correctly.
"""

import re
from itertools import groupby
from typing import NamedTuple

from worker.judge.local.sentences import sentence_spans
from worker.judge.local.words import FUNCTION_TERMS, terms, words
from worker.records import Span

_PLACEHOLDER = "X"
_LEAST_RUN_WORDS = 3
_MAX_SIDE_WORDS = 24
_MAX_REMARK_CHARS = 160
# How far a remark that opens or closes a source reaches.
_REMARK_REACH_CHARS = 1500
# A remark speaks of the passage only if it points at it; a page's heading or footer does not.
_POINTS_AHEAD = re.compile(
    r"\b(?:following|follows|below)\b|[:：]$"
    r"|\b(?:folgend|suivant|siguiente|seguinte|seguente|volgende|следующ|нижеслед)|以下|下面|다음",
    re.I,
)
_POINTS_BACK = re.compile(r"\b(?:above|preceding|previous|foregoing)\b", re.I)
_POINTS_JUST_BACK = re.compile(
    rf"{_POINTS_BACK.pattern}|\b(?:this|that|these|it)\b|^\w+ ?\w*\W*$", re.I
)
_ANY = re.compile("")
_PAUSE = re.compile(r"[,:;，：；]")
_EDGE_WORDS = 4
_NOT_ASSERTED = re.compile(
    rf"\b(?:whether|if|unless|suppose|imagine|pretend)(?: that)? {_PLACEHOLDER}\b"
    # "Nobody has shown that", but not "nobody doubts that" or "it is no secret that".
    rf"|\b(?:nobody|no one|no|not|never|cannot|\w+n['’]t)\b[\w ]{{0,30}}"
    rf"\b(?:show\w*|prov\w+|proof|evidence|confirm\w*|establish\w*|true|case) that {_PLACEHOLDER}\b"
    rf"|\bplease [\w ]{{1,30}} that {_PLACEHOLDER}\b",
    re.I,
)


class Frame(NamedTuple):
    before: list[str]
    after: list[str]

    @property
    def text(self) -> str:
        """With a placeholder for the claim."""
        return " ".join([*filter(None, self.before), _PLACEHOLDER + " ".join(self.after)])

    @property
    def parts(self) -> list[str]:
        stripped = (part.lstrip(" .,;。，").rstrip() for part in self.before + self.after)
        return [part for part in stripped if not FUNCTION_TERMS.issuperset(terms(part))]


def frame(text: str, span: Span, claim: str, own_words: int, english: bool) -> Frame | None:
    """The passage around the claim, among short remarks; None if nothing is left.

    `own_words` is the length of the claim's essential part, which may be a single word.
    """
    passage, claimed = text[slice(*span)], set(terms(claim))
    runs = [
        run
        for repeats, group in groupby(words(passage), lambda word: word.term in claimed)
        if repeats
        and len(run := list(group)) >= min(own_words, _LEAST_RUN_WORDS)
        and any(word.term not in FUNCTION_TERMS for word in run)
    ]
    if not runs:
        return None
    before = passage[: runs[0][0].start].split()[-_MAX_SIDE_WORDS:]
    after = passage[runs[-1][-1].end :].split(" ")[:_MAX_SIDE_WORDS]
    opening, closing = _remarks(text, span, claimed, english)
    found = Frame([*opening, " ".join(before)], [" ".join(after), *closing])
    return found if len(terms(found.text)) > 1 else None


def edges(text: str, span: Span, english: bool) -> Frame:
    """Where a frame would be, in a sentence whose claim is in other words and cannot be cut out."""
    first, *rest = _PAUSE.split(sentence := text[slice(*span)])
    parts = sentence.split()
    head, tail = " ".join(parts[:_EDGE_WORDS]), " ".join(parts[-_EDGE_WORDS:])
    opening, closing = _remarks(text, span, set(), english)
    return Frame([*opening, first if rest else head], [rest[-1] if rest else tail, *closing])


def leaves_open(framed: str) -> bool:
    """Whether the grammar around the claim only asks, supposes or requests it."""
    return bool(_NOT_ASSERTED.search(framed))


def _remarks(
    text: str, span: Span, claimed: set[str], english: bool
) -> tuple[list[str], list[str]]:
    """Short sentences that may speak of the passage: an introduction, the next, and the last."""
    start, end = span
    earlier = _sentences(text[max(start - _REMARK_REACH_CHARS, 0) : start])
    later = _sentences(text[end : end + _REMARK_REACH_CHARS])
    first = earlier[:-1][:1] if start <= _REMARK_REACH_CHARS else []
    last = later[1:][-1:] if len(text) - end <= _REMARK_REACH_CHARS else []

    def remarks(sentences: list[str], points: re.Pattern[str]) -> list[str]:
        return [
            sentence
            for sentence in sentences
            if len(sentence) <= _MAX_REMARK_CHARS
            and points.search(sentence)
            and len(claimed.intersection(terms(sentence)) - FUNCTION_TERMS) <= 1
        ]

    # Many languages point back without a pronoun.
    closing = remarks(later[:1], _POINTS_JUST_BACK if english else _ANY)
    closing += remarks(last, _POINTS_BACK)
    return remarks(first + earlier[-1:], _POINTS_AHEAD), closing


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]
