"""The judge that asks an LLM server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from worker.judge.llm.backend import Backend
from worker.judge.llm.judge import LlmJudge
from worker.judge.llm.open_files import make_room_for
from worker.judge.llm.screen import load_languages
from worker.judge.llm.transport import Transport
from worker.settings import Settings


@asynccontextmanager
async def open_llm_judge(settings: Settings, lasting: bool) -> AsyncIterator[LlmJudge]:
    make_room_for(settings.llm_max_concurrency)
    if lasting and settings.llm_screen:
        await asyncio.to_thread(load_languages)
    async with Transport() as transport:
        yield LlmJudge(Backend(transport, settings), settings)
