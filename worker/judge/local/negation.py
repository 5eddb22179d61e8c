"""Grammatical negation, which changes one word of a sentence and all of its meaning."""

import regex

from worker.judge.local.words import content_terms, terms

_NEGATOR = regex.compile(
    r"(?i)\b(?:(?:not|cannot|\w{2,6}n['’]t)(?! only| just| merely)|never|no(?!\.)|neither"
    r"|nicht(?! nur)|nie|niemals|kein\w{0,2}|pas|jamais|nunca|não|non(?![-‐])|niet|geen|nu|değil\w*"
    r"|không|не(?! только)|нет|δεν|لا|ليس|ليست|لم|لن|नहीं)\b"
    r"|并非|不是|没有|不|未|ไม่|않|아니|ない|ません"
)
_REACH_CHARS = 60


def has_negator(text: str) -> bool:
    return bool(_NEGATOR.search(text))


def negates(passage: str, claim: str) -> bool:
    """Whether the passage puts a negator between words of a claim that has none."""
    if has_negator(claim):
        return False
    claimed = set(terms(claim))
    for negator in _NEGATOR.finditer(passage):
        start, end = negator.span()
        before = regex.split(r"[.,;:()。，]", passage[max(start - _REACH_CHARS, 0) : start])[-1]
        after = regex.split(r"[.,;:()。，]", passage[end : end + _REACH_CHARS])[0]
        beside = [*content_terms(before)[-1:], *content_terms(after)[:2]]
        if len(beside) > 1 and claimed.issuperset(beside):
            return True
    return False
