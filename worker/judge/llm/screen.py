"""Which claims are worth asking about one source, and which of its text is worth sending.

Words decide only what the LLM reads, never a score. They say nothing across languages, so text
is left out only where both it and the claims are English.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import compress

import py3langid

from worker.records import Span

# A source and its claims that are together this short go whole: there is little to save.
_WHOLE_CHARS = 1500
# A claim is likely when the source holds this part of its words' worth.
LIKELY = 0.4
# The nearest claims are asked even when unlikely, for the source may say them in other words.
_LEAST_CLAIMS = 3
_PIECES_FOR_LIKELY, _PIECES_FOR_UNLIKELY = 3, 1
_PIECE_CHARS = 400
_STEM_CHARS = 5
_LEAST_WORDS_TO_TELL = 4

_WORD = re.compile(r"\w+")
_SENTENCE = re.compile(
    rf"\S.{{0,{_PIECE_CHARS}}}?(?:[.!?](?=\s)|$)|\S.{{0,{_PIECE_CHARS}}}(?!\S)|\S{{1,{_PIECE_CHARS}}}",
    re.MULTILINE,
)
_OTHER_SCRIPT = re.compile(r"[^\W\x00-\u024f]{2}")
_SPACED = bytes(code if _WORD.match(chr(code)) else ord(" ") for code in range(256))
_ONLY_ENGLISH = frozenset(
    _WORD.findall(
        "the and with that this these from were have you your they their which when would"
    )
)
_FILLER = frozenset(
    _WORD.findall(
        """a an the this that these those of in on at to for from by with as into about than and or
        but is are was were be been has have had do can will would should it its he she they you
        his her their your who which what when how not there such some any also s"""
    )
)

Worth = dict[str, float]


@dataclass(slots=True)
class Selection:
    claims: list[int]
    spans: list[Span]  # in the text's order


@dataclass(slots=True)
class _Piece:
    span: Span
    stems: set[str]
    english: bool


class Screen:
    """One answer's claims. Each source is screened alone, so no other can change its score."""

    def __init__(self, claims: list[str], *, enabled: bool = True) -> None:
        self._enabled = enabled
        self._claims = claims
        self._chars = sum(map(len, claims))

    def select(self, text: str) -> Selection:
        every_claim = list(range(len(self._claims)))
        whole = Selection(every_claim, [(0, len(text))])
        if not self._enabled or len(text) + self._chars <= _WHOLE_CHARS or not self._english:
            return whole
        pieces = list(_pieces(text))
        chosen = {at for at, piece in enumerate(pieces) if not piece.english}
        has_other_language = bool(chosen)
        holders: dict[str, list[int]] = {}
        for at, piece in enumerate(pieces):
            for stem in piece.stems & self._claims_stems:
                holders.setdefault(stem, []).append(at)
        held = [_part(worth, holders) for worth in self._worths]
        if not any(held):
            # With no word in common there is nothing to choose by, and it may be a paraphrase.
            return whole
        nearest = nlargest(_LEAST_CLAIMS, every_claim, key=held.__getitem__)
        claims = [c for c in every_claim if held[c] >= LIKELY or c in nearest]
        for claim in claims:
            most = _PIECES_FOR_LIKELY if held[claim] >= LIKELY else _PIECES_FOR_UNLIKELY
            chosen.update(_best_pieces(self._worths[claim], holders, len(pieces))[:most])
        spans: list[Span] = []
        for at in sorted(chosen):
            start, end = pieces[at].span
            spans.append((spans.pop()[0] if at - 1 in chosen else start, end))
        return Selection(every_claim if has_other_language else claims, spans)

    def nearest(self, claim: int, text: str, spans: list[Span]) -> Span:
        """Of spans that were read together, the one that most likely earned the claim's score."""
        if len(spans) > 1:
            parts = [_part(self._worths[claim], _stems(text[start:end])) for start, end in spans]
            if max(parts) >= LIKELY:
                return spans[parts.index(max(parts))]
        return spans[0][0], spans[-1][1]

    @cached_property
    def _english(self) -> bool:
        words = len(_WORD.findall(" ".join(self._claims)))
        return words >= _LEAST_WORDS_TO_TELL and all(map(_is_english, self._claims))

    @cached_property
    def _worths(self) -> list[Worth]:
        # A word that many claims share is the topic, and tells little about any one of them.
        stems = [sorted(_stems(claim)) for claim in self._claims]
        claims_with = Counter(stem for own in stems for stem in own)
        return [{stem: claims_with[stem] ** -0.5 for stem in own} for own in stems]

    @cached_property
    def _claims_stems(self) -> set[str]:
        return set().union(*self._worths)


def load_languages() -> None:
    """Otherwise the first text that needs them holds up all answers for half a second."""
    py3langid.classify("")


def _best_pieces(worth: Worth, holders: dict[str, list[int]], count: int) -> list[int]:
    """Those that hold any of a claim's words, best first."""
    held = [0.0] * count
    for stem, value in worth.items():
        for at in holders.get(stem, ()):
            held[at] += value
    whole = sum(worth.values())
    return sorted(compress(range(count), held), key=lambda at: -held[at] / whole)


def _pieces(text: str) -> Iterator[_Piece]:
    sentences: list[re.Match[str]] = []
    for sentence in _SENTENCE.finditer(text):
        if sentences and sentence.end() - sentences[0].start() > _PIECE_CHARS:
            yield _piece(text, sentences)
            sentences = []
        sentences.append(sentence)
    if sentences:
        yield _piece(text, sentences)


def _piece(text: str, sentences: list[re.Match[str]]) -> _Piece:
    start, end = sentences[0].start(), sentences[-1].end()
    # Lines too short to tell, as in a table, are told together.
    english = all(_is_english(found[0]) for found in sentences) and _is_english(text[start:end])
    return _Piece((start, end), _stems(text[start:end]), english)


def _is_english(text: str) -> bool:
    """True as well for a few words in the Latin script, whose language cannot be told."""
    if not text.isascii() and _OTHER_SCRIPT.search(text):
        return False
    words = len(text.split())
    # One "the" may be part of a title in a sentence of any language.
    telling = sum(map(_ONLY_ENGLISH.__contains__, _words(text)))
    if words < _LEAST_WORDS_TO_TELL or telling >= max(2, words / 10):
        return True
    return bool(py3langid.classify(text)[0] == "en")


def _stems(text: str) -> set[str]:
    return {word[:_STEM_CHARS] for word in set(_words(text.lower())) - _FILLER}


def _words(text: str) -> list[str]:
    # The pattern alone would do the same, in four times as long.
    if text.isascii():
        return text.encode().translate(_SPACED).decode().split()
    return _WORD.findall(text)


def _part(worth: Worth, stems: Container[str]) -> float:
    return sum(value for stem, value in worth.items() if stem in stems) / (sum(worth.values()) or 1)
