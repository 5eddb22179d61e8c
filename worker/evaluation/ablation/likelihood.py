"""A subset's worth with no LLM: how likely a local model finds the answer after reading it."""

import asyncio
import statistics
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

import ctranslate2
from tokenizers import Tokenizer

from worker.cores import usable_cores
from worker.errors import Park
from worker.evaluation.ablation.subsets import Texts, texts_of
from worker.evaluation.ablation.t5 import END, FLAN_T5, START, UNKNOWN
from worker.events.answer import AnswerEvent
from worker.judge.local.download import fetch
from worker.records import Usage

# The model's positions are relative, so it has no hard limit, but its cost grows as the square.
MAX_TOKENS = 2048
# The vocabulary lacks most scripts but Latin. A foreign name here and there does no harm.
_MOST_UNKNOWN = 0.15


class Likelihood:
    name = f"likelihood under {FLAN_T5.name}"

    def __init__(self, folder: Path, threads: int, pool: ThreadPoolExecutor) -> None:
        self._tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        self._model = ctranslate2.Translator(str(folder), inter_threads=threads, intra_threads=1)
        self._pool = pool

    def check(self, event: AnswerEvent) -> None:
        texts = texts_of(event)
        prompt, answer = self._prompt(event, texts), self._tokens(event.answer)
        for field, tokens in (("sources", prompt), ("answer", answer)):
            if len(tokens) > MAX_TOKENS:
                raise Park(
                    f"{field}: {len(tokens):,} tokens, and {FLAN_T5.name} reads {MAX_TOKENS:,}"
                )
        for tokens in map(self._tokens, (f"{event.query} {event.answer}", *texts)):
            if tokens.count(UNKNOWN) > _MOST_UNKNOWN * len(tokens):
                raise Park(f"{FLAN_T5.name} cannot read the script of this answer or of a source")

    async def value(self, event: AnswerEvent, texts: Texts, usage: Usage) -> float:
        """The mean log-probability of the answer's tokens."""
        prompt, answer = self._prompt(event, texts), self._tokens(event.answer)
        usage.requests += 1
        usage.input_tokens += len(prompt) + len(answer)
        run = asyncio.get_running_loop().run_in_executor
        return await run(self._pool, self._score, prompt, answer)

    def _score(self, prompt: list[str], answer: list[str]) -> float:
        # One at a time, for in a batch neighbours move scores. A length of 0 cuts nothing.
        (scored,) = self._model.score_batch([prompt], [answer], max_input_length=0)
        return statistics.fmean(scored.log_probs)

    def _prompt(self, event: AnswerEvent, texts: Texts) -> list[str]:
        context = " ".join(texts)
        text = f"Answer the question from the context. Context: {context} Question: {event.query}"
        return [*self._tokens(text), END]

    def _tokens(self, text: str) -> list[str]:
        ids = self._tokenizer.encode(text, add_special_tokens=False, truncation=None).ids
        # Text that spells a control token must not act as one.
        return [UNKNOWN if t in (START, END) else t for t in self._tokenizer.decode_tokens(ids)]


@asynccontextmanager
async def open_likelihood() -> AsyncIterator[Likelihood]:
    """Raises Halt when the model is not cached and cannot be fetched."""
    folder = await asyncio.to_thread(fetch, FLAN_T5)
    cores = usable_cores()
    with ThreadPoolExecutor(cores, "likelihood") as pool:
        yield Likelihood(folder, cores, pool)
