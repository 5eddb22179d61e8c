"""Text as terms that match across inflection, in any script."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

import py3langid
import regex
import Stemmer

_STEM_LETTERS = 6
_LATIN_STEM_LETTERS = 8  # six would make hypertension and hypertrophy one term
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_SIGN = rf"[{_UNSPACED}&&\p{{L}}]\p{{M}}{{0,4}}+"
_LETTER = rf"[\p{{L}}\p{{M}}\xad--{_UNSPACED}]"
# Scripts that do not space their words are read as overlapping pairs of signs.
_WORD = regex.compile(
    rf"({_LETTER}{{1,40}}(?:(?<=n)['’]t)?|\d{{1,40}}(?:[.,]\d{{1,20}}){{0,6}}"
    rf"|{_SIGN}(?={_SIGN})|(?<!{_SIGN}){_SIGN})(?:(?<={_SIGN})(?=({_SIGN})))?",
    regex.V1,
)
_IGNORED = regex.compile(r"[\u0300-\u036f\u064b-\u0652\xad]")
_THOUSANDS = regex.compile(r",(?=\d{3}(?!\d))")


class Word(NamedTuple):
    term: str
    text: str
    start: int
    end: int


def words(text: str) -> list[Word]:
    return [
        Word(_term(written := match[1] + (match[2] or "")), written, *match.span())
        for match in _WORD.finditer(text)
    ]


def terms(text: str) -> list[str]:
    return [_term(first + second) for first, second in _WORD.findall(text)]


@lru_cache(maxsize=2**16)
def _term(word: str) -> str:
    plain = _IGNORED.sub("", unicodedata.normalize("NFKD", word.casefold())).replace("’", "'")
    if word[0].isdecimal():
        return _THOUSANDS.sub("", plain).replace(",", ".")
    # The cut stands in for a stemmer in the languages that inflect at a word's end.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(plain)
    return stem[: _LATIN_STEM_LETTERS if stem.isascii() else _STEM_LETTERS]


FUNCTION_TERMS = frozenset(
    terms(
        """a an the this that these those of in on at to for from by with as into about than and
        or but if so is are was were be been has have had do does did will would can could may
        might should it its he she they them his her their we you your i who whom whose which
        what when where why how there also such s both each any some very"""
    )
)
# Function words that other languages in the Latin script do not share.
_ONLY_ENGLISH = frozenset(
    terms(
        """the this that of for from by with and is are were been has have does did it its she
        they his their you who which what when where why how while or than but not had"""
    )
)
_LEAST_ONLY_ENGLISH = 0.08
_LEAST_FUNCTION_TERMS = 0.2


def content_terms(text: str) -> list[str]:
    return [term for term in terms(text) if term not in FUNCTION_TERMS]


def is_english(text: str) -> bool:
    found = [term for term in terms(text) if not term[:1].isdigit()]
    telling = sum(term in _ONLY_ENGLISH for term in found)
    common = sum(term in FUNCTION_TERMS for term in found)
    return telling > _LEAST_ONLY_ENGLISH * len(found) or (
        telling > 0 and common >= _LEAST_FUNCTION_TERMS * len(found)
    )


def language_of(text: str) -> str:
    return "en" if is_english(text) else str(py3langid.classify(text)[0])
