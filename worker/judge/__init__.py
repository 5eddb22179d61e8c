"""Judges split an answer into key points, and score how well each source supports each."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from worker.events.answer import AnswerEvent
from worker.records import JudgeId, Judgement
from worker.settings import Settings


class Judge(Protocol):
    id: JudgeId
    capacity: int  # how many answers in flight keep this judge busy

    async def judge(self, event: AnswerEvent) -> Judgement:
        """Score each source alone. A failure raises Park or Halt; it is never a score."""


@asynccontextmanager
async def open_judge(settings: Settings, *, lasting: bool = False) -> AsyncIterator[Judge]:
    """A `lasting` one loads now what it might never need, so that no answer has to wait for it."""
    # Imported here because each is slow to load, and a process needs only one.
    if settings.llm_base_url:
        from worker.judge.llm import open_llm_judge

        async with open_llm_judge(settings, lasting) as llm_judge:
            yield llm_judge
    else:
        from worker.judge.local import open_local_judge

        async with open_local_judge() as local_judge:
            yield local_judge
