"""The default judge: small pretrained models on this machine's CPU."""

import asyncio
import hashlib
import threading
from collections.abc import AsyncIterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

from worker.cores import usable_cores
from worker.errors import Park
from worker.events.answer import AnswerEvent, Source
from worker.judge.local.constants import Constants
from worker.judge.local.download import Published, fetch
from worker.judge.local.key_points import read_answer
from worker.judge.local.models import PUBLISHED, Models
from worker.judge.local.restatements import Restatements
from worker.judge.local.support import support
from worker.judge.local.words import words
from worker.records import JudgeId, Judgement, Span

# Raise this with any change to this package's code or models that can move a score.
_DESIGN = 6


class LocalJudge:
    capacity = 16

    def __init__(self, models: Models, constants: Constants, pool: ThreadPoolExecutor) -> None:
        fitted = hashlib.sha256(constants.model_dump_json().encode()).hexdigest()[:8]
        self.id = JudgeId("local", f"{_DESIGN}-{fitted}")
        self._models = models
        self._constants = constants
        self._pool = pool

    async def judge(self, event: AnswerEvent) -> Judgement:
        run = asyncio.get_running_loop().run_in_executor
        answer = await run(self._pool, read_answer, event.query, event.answer, self._models.rarity)
        if not answer.key_points:
            return Judgement([], [], [[] for _ in event.sources], [[] for _ in event.sources])
        if not await run(self._pool, self._can_read, answer.text):
            raise Park("answer: is in a script that the local judge cannot read; use an LLM judge")
        restatements = Restatements(answer, self._models)
        abandoned = threading.Event()

        def checkpoint() -> None:
            if abandoned.is_set():
                raise CancelledError

        def read(source: Source) -> list[tuple[int, Span | None]]:
            return support(restatements, source, self._models, self._constants, checkpoint)

        try:
            rows = await asyncio.gather(*(run(self._pool, read, s) for s in event.sources))
        finally:
            # Cancelling drops the sources that wait; this stops the ones being read.
            abandoned.set()
        return Judgement(
            key_points=[point.text for point in answer.key_points],
            weights=[point.weight for point in answer.key_points],
            scores=[[score for score, _ in row] for row in rows],
            evidence=[[span for _, span in row] for row in rows],
        )

    def _can_read(self, text: str) -> bool:
        known = [self._models.can_read(word.text) for word in words(text)]
        return 2 * sum(known) >= len(known)


@asynccontextmanager
async def open_local_judge() -> AsyncIterator[LocalJudge]:
    """Raises Halt when a model is not cached and cannot be fetched."""
    folders = [await _fetched(model) for model in PUBLISHED]
    cores = usable_cores()
    models = await asyncio.to_thread(lambda: Models(*folders, threads=cores))
    pool = ThreadPoolExecutor(cores, "judge")
    try:
        yield LocalJudge(models, await asyncio.to_thread(Constants.load), pool)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


async def _fetched(model: Published) -> Path:
    folder: Future[Path] = Future()
    folder.set_running_or_notify_cancel()

    def work() -> None:
        try:
            folder.set_result(fetch(model))
        except Exception as error:
            folder.set_exception(error)

    # A download cannot be interrupted, and a pool's thread would hold up the exit until it ends.
    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(folder)
