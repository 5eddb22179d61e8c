"""Under a heading "Sources", what names a document and what states a fact."""

import regex

from worker.judge.local.clauses import has_verb
from worker.judge.local.words import is_english, words

_LEAST_STATEMENT_WORDS = 4
_BIBLIOGRAPHIC = regex.compile(
    r"https?://|www\.|\b(?:doi|ISBN|et al|[Rr]etrieved|[Aa]ccessed)\b"
    r"|\b(?:pp?\.|[Vv]ol\.|pages?) ?\d"
    r"|\((?:\d{4}[a-z]?|n\.d\.)\)[.,]|, \d{4}\W*$(?<!\p{Lu}\p{Ll}+ \d{1,2}, \d{4}\W*)"
    r"|\p{Lu}\p{Ll}+, \p{Lu}\.| [|–—-] \p{Lu}[\w. ]*$|^[\"“]|^(?:How|What|Why)\b"
)
_FULL_STOPS = (".", "!", "。", "।")


def is_reference(item: str) -> bool:
    found = [word.text for word in words(item)]
    is_title = 2 * sum(word[0].isupper() for word in found[1:]) > len(found)
    # Not every verb is known, and none outside English. A citation too may end in a full stop.
    may_lack_verb = not is_english(item) or any(word.isdigit() for word in found)
    is_sentence = has_verb(item) or (item.endswith(_FULL_STOPS) and may_lack_verb)
    return (
        len(found) < _LEAST_STATEMENT_WORDS
        or is_title
        or not is_sentence
        or bool(_BIBLIOGRAPHIC.search(item))
    )
