"""The judge that asks an LLM server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from worker.judge.llm.backend import Backend
from worker.judge.llm.judge import LlmJudge
from worker.judge.llm.transport import Transport
from worker.settings import Settings


@asynccontextmanager
async def open_llm_judge(settings: Settings) -> AsyncIterator[LlmJudge]:
    async with Transport(str(settings.llm_base_url)) as transport:
        yield LlmJudge(Backend(transport, settings), settings)
