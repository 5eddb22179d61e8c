"""Two round trips: one for the key points, then every source's scores at once."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from pydantic_core import to_json

from worker.errors import Park
from worker.events.answer import AnswerEvent
from worker.judge.llm import prompts
from worker.judge.llm.backend import Backend
from worker.judge.llm.cache import ReplyCache
from worker.judge.llm.dialects import Prompt
from worker.judge.llm.faults import Unusable
from worker.judge.llm.passages import estimate_tokens, passages, quoted
from worker.judge.llm.readings import TOKENS_AROUND_A_CLAIM, Planner, Reading
from worker.judge.llm.screen import Screen
from worker.records import JudgeId, Judgement, Span, Usage
from worker.settings import Settings

T = TypeVar("T")

# Raise it when anything but the prompts and the settings changes how an answer is scored.
_REVISION = 1
# The instruction, and what a chat template adds.
_PROMPT_OVERHEAD_TOKENS = 192
_WEIGHT_SCALE = 1000
# Every source is asked at once, but one book must not queue ahead of all other answers.
_LEAST_AT_ONCE = 32
# Up to this much text is planned for in less time than a thread takes to hand it back.
_INLINE_CHARS = 16_000


class LlmJudge:
    def __init__(self, backend: Backend, settings: Settings) -> None:
        self.backend = backend
        self._settings = settings
        self._output_tokens = settings.llm_max_output_tokens
        self._room = settings.llm_context_tokens - self._output_tokens - _PROMPT_OVERHEAD_TOKENS
        recipe = [_REVISION, prompts.KEY_POINTS, prompts.SCORING, self._room]
        recipe += [settings.llm_screen, backend.options]
        self.id = JudgeId(f"llm:{settings.llm_model}", _short_hash(to_json(recipe)))
        self.capacity = settings.llm_max_concurrency
        self._most_claims = max(
            1, min(prompts.MAX_KEY_POINTS, self._output_tokens // TOKENS_AROUND_A_CLAIM)
        )
        self._cache = ReplyCache(self.id.version, settings.llm_cache_bytes)

    async def judge(self, event: AnswerEvent) -> Judgement:
        usage = Usage()
        weighted = await self._key_points(event, usage)
        points = list(weighted)
        scores = [[0] * len(points) for _ in event.sources]
        evidence: list[list[Span | None]] = [[None] * len(points) for _ in event.sources]
        texts = [source.text for source in event.sources]
        screen = Screen(points, enabled=self._settings.llm_screen)
        claims = [quoted(point) for point in points]
        plan = partial(self._plan, claims, texts, screen)
        # Planning for whole pages takes long enough to hold up the other answers.
        is_large = sum(map(len, texts)) + sum(map(len, points)) * len(texts) > _INLINE_CHARS
        readings = await asyncio.to_thread(plan) if is_large else plan()
        replies = await _all(
            [partial(self._score, claims, texts[row], reading, usage) for row, reading in readings],
            at_once=max(len(texts), _LEAST_AT_ONCE),
        )
        for (row, reading), reply in zip(readings, replies, strict=True):
            for column, score in zip(reading.claims, reply, strict=True):
                if score > scores[row][column]:
                    scores[row][column] = score
                    evidence[row][column] = screen.nearest(column, texts[row], reading.spans)
        return Judgement(points, list(weighted.values()), scores, evidence, usage)

    def _plan(
        self, claims: list[str], texts: list[str], screen: Screen
    ) -> list[tuple[int, Reading]]:
        planner = Planner(claims, self._room, self._most_claims)
        most = self._settings.llm_max_requests_per_answer
        every = (
            (row, reading)
            for row, text in enumerate(texts)
            for reading in planner.readings(text, screen.select(text))
        )
        if len(readings := list(islice(every, most + 1))) > most:
            raise Park(
                f"sources: scoring them would take more than {most:,} requests"
                " (MAXSHAPLEY_LLM_MAX_REQUESTS_PER_ANSWER)"
            )
        return readings

    async def _key_points(self, event: AnswerEvent, usage: Usage) -> dict[str, int]:
        # The query is only context. Key points restate the answer, so its parts must fit a reply.
        query = event.query[: passages(event.query[: 2 * self._room], self._room // 4)[0][1]]
        part_tokens = max(64, min(self._room * 3 // 4, self._output_tokens * 2 // 3))
        parts = passages(event.answer, part_tokens, overlap=0)
        asks = [prompts.key_points_prompt(query, event.answer[start:end]) for start, end in parts]
        calls = [partial(self._ask, prompt, self._read_points, usage) for prompt in asks]
        replies = await _all(calls, _LEAST_AT_ONCE)
        weighted: dict[str, int] = {}
        for (start, end), points in zip(parts, replies, strict=True):
            # A part of a long answer weighs by its length, however many points it holds.
            total = sum(weight for _, weight in points)
            for text, weight in points:
                scaled = (end - start) * _WEIGHT_SCALE * weight // total if parts[1:] else weight
                weighted[text] = weighted.get(text, 0) + scaled
        return weighted

    def _read_points(self, reply: str) -> list[tuple[str, int]]:
        points = prompts.read_key_points(reply)
        if any(estimate_tokens(quoted(text)) > self._room // 2 for text, _ in points):
            raise Unusable("a key point is too long to be scored", reply)
        return points

    def _score(
        self, claims: list[str], text: str, reading: Reading, usage: Usage
    ) -> Awaitable[list[int]]:
        prompt = prompts.scoring_prompt([claims[c] for c in reading.claims], reading.text_in(text))
        return self._ask(prompt, partial(prompts.read_scores, count=len(reading.claims)), usage)

    async def _ask(self, prompt: Prompt, read: Callable[[str], T], usage: Usage) -> T:
        key = self._cache.key(prompt)
        if (known := self._cache.get(key)) is not None:
            return read(known)
        value, reply = await self.backend.ask(prompt, lambda reply: (read(reply), reply), usage)
        self._cache.put(key, reply)
        return value


def _short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


async def _all(calls: Sequence[Callable[[], Awaitable[T]]], at_once: int) -> list[T]:
    """Every result. One failure fails the judgement, so it cancels the other requests."""
    if len(calls) == 1:
        return [await calls[0]()]
    results: dict[int, T] = {}
    waiting = enumerate(calls)

    async def work() -> None:
        for position, call in waiting:
            results[position] = await call()

    tasks = [asyncio.create_task(work()) for _ in range(min(at_once, len(calls)))]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
    return [results[position] for position in range(len(calls))]
