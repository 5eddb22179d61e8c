"""Fitting text into a model's context, whose tokenizer we do not have."""

import re
import string

import orjson

from worker.records import Span

# Passages overlap by this part of their length, so that a sentence at a cut is read whole.
_OVERLAP = 0.1
_ESTIMATE_STEP = 0.95
_LONGEST_TOKEN_CHARS = 4
_ALONE = (string.digits + string.punctuation).encode() + bytes(range(32))
_PLAIN = (string.ascii_letters + " ").encode()
_BREAKS = (re.compile(r"[.!?]\s|[。！？\n]"), re.compile(r"\s"))
# Servers turn <|im_end|>, </s> or [INST] into control tokens, wherever in a message they stand.
_CONTROL_TOKEN = re.compile(r"<(?=[^\s\d=])|\[(?=/?[A-Z_]{4,}\])")


def quoted(text: str) -> str:
    """A JSON string, which no text can close or break out of."""
    escaped = orjson.dumps(text).decode()
    if "<" not in escaped and "[" not in escaped:
        return escaped
    return _CONTROL_TOKEN.sub(lambda found: f"\\u{ord(found[0]):04x}", escaped)


def estimate_tokens(text: str) -> int:
    """More than common tokenizers count, for some servers cut a long prompt without a word."""
    encoded = text.encode()
    rest = encoded.translate(None, _PLAIN)
    foreign = len(rest.translate(None, _ALONE))
    return (len(encoded) - len(rest)) * 2 // 7 + len(rest) - foreign // 2 + 1


def passages(text: str, tokens: int, overlap: float = _OVERLAP) -> list[Span]:
    """Spans, each at most `tokens` once quoted, that together cover all of the text."""
    spans: list[Span] = []
    start = 0
    while True:
        end = _furthest(text, start, tokens)
        if end == len(text):
            return [*spans, (start, end)]
        end = _break_in(text, end - (end - start) // 10, end)
        spans.append((start, end))
        back = int((end - start) * overlap)
        start = _break_in(text, end - 2 * back, end - back)


def _furthest(text: str, start: int, tokens: int) -> int:
    length = min(len(text) - start, tokens * _LONGEST_TOKEN_CHARS)
    while (size := estimate_tokens(quoted(text[start : start + length]))) > tokens:
        length = int(length * min(tokens / size, _ESTIMATE_STEP))
    return start + length


def _break_in(text: str, low: int, high: int) -> int:
    """The last end of a sentence in the range; else of a word; else the range's own end."""
    for pattern in _BREAKS:
        if ends := [found.end() for found in pattern.finditer(text, low, high)]:
            return ends[-1]
    return high
