"""The requests that one source needs, each within the model's context."""

from collections.abc import Iterator
from dataclasses import dataclass

from worker.judge.llm.passages import estimate_tokens, passages, quoted
from worker.judge.llm.screen import Selection
from worker.records import Span

GAP = " … "
_TOKENS_FOR_A_GAP = 4
# Its number in the prompt, and its field in the reply.
TOKENS_AROUND_A_CLAIM = 8


@dataclass(slots=True)
class Reading:
    claims: list[int]
    spans: list[Span]

    def text_in(self, source: str) -> str:
        return GAP.join(source[start:end] for start, end in self.spans)


class Planner:
    """For one answer's claims, with `room` tokens for claims and text together."""

    def __init__(self, quoted_claims: list[str], room: int, most_claims: int) -> None:
        self._sizes = [estimate_tokens(claim) + TOKENS_AROUND_A_CLAIM for claim in quoted_claims]
        self._room = room
        self._most_claims = most_claims

    def readings(self, text: str, selection: Selection) -> Iterator[Reading]:
        """Every selected claim meets all of the selected text. Usually that is one request."""
        for claims, used in self._groups(selection.claims):
            for spans in _packed(text, selection.spans, self._room - used):
                yield Reading(claims, spans)

    def _groups(self, claims: list[int]) -> Iterator[tuple[list[int], int]]:
        group: list[int] = []
        used = 0
        for claim in claims:
            is_full = len(group) == self._most_claims or used + self._sizes[claim] > self._room // 2
            if group and is_full:
                yield group, used
                group, used = [], 0
            group.append(claim)
            used += self._sizes[claim]
        if group:
            yield group, used


def _packed(text: str, spans: list[Span], tokens: int) -> list[list[Span]]:
    parts = [
        (offset + start, offset + end)
        for offset, stop in spans
        for start, end in passages(text[offset:stop], tokens)
    ]
    if len(parts) == 1:
        return [parts]
    packs: list[list[Span]] = []
    used = 0
    for start, end in parts:
        size = estimate_tokens(quoted(text[start:end]))
        if not packs or used + size > tokens:
            packs.append([])
            used = 0
        packs[-1].append((start, end))
        used += size + _TOKENS_FOR_A_GAP
    return packs
