"""The LLM stub, with moods. It tells workers apart by their keys."""

import asyncio
import random
from collections import Counter, deque
from contextlib import contextmanager

from aiohttp import web

from tests.faults.traffic import answer_in
from tests.support.llm_stub import LlmStub, error

# The manual's promise: an event is parked after this many unusable replies to one request.
ATTEMPTS = 3
_THINKING_S = (0.01, 0.05, 0.1, 0.1, 0.2, 0.8)


class MoodyLlm(LlmStub):
    def __init__(self, seed):
        super().__init__()
        self.asked = deque(maxlen=0)  # a long run asks too much to keep
        self.script = self._reply
        self.thinks = True
        self.open_requests = Counter()
        self.out_of_quota_for = set()
        self.nonsense_for = set()
        self.nonsense = Counter()
        self.garbled = set()  # the answers that a worker has cause to park
        self._moods = ()
        self._rng = random.Random(f"llm {seed}")

    @contextmanager
    def mood(self, reply):
        """`reply` is awaited for each request. None leaves it to the other moods."""
        self._moods += (reply,)
        try:
            yield
        finally:
            self._moods = tuple(mood for mood in self._moods if mood is not reply)

    async def out_of_quota(self, asked):
        self.out_of_quota_for.add(worker_of(asked))
        return error(429, {"error": {"code": "insufficient_quota"}})

    async def talk_nonsense(self, asked):
        answer, is_contested = answer_in(asked.data)
        request = (worker_of(asked), asked.data)
        # Were its first body parked, the rival would be posted, and balances would differ.
        spared = is_contested and self.nonsense[request] == ATTEMPTS - 1
        if spared or self._rng.random() < 0.3:
            return None
        self.nonsense_for.add(worker_of(asked))
        self.nonsense[request] += 1
        if self.nonsense[request] >= ATTEMPTS:
            self.garbled.add(answer)
        return self._rng.choice(_NONSENSE)(asked)

    async def _reply(self, asked):
        if not self.thinks:
            return None
        self.open_requests[worker_of(asked)] += 1
        try:
            await asyncio.sleep(self._rng.choice(_THINKING_S))
            for mood in self._moods:
                if (response := await mood(asked)) is not None:
                    return response
            return None
        finally:
            self.open_requests[worker_of(asked)] -= 1


def worker_of(asked):
    return asked.headers["authorization"].removeprefix("Bearer ")


def _with_first(asked, value):
    reply = asked.right_reply()
    return asked.completion(reply | {next(iter(reply)): value})


_NONSENSE = [
    lambda asked: asked.completion("Certainly! The source supports them all.\0"),
    lambda asked: asked.completion(""),
    lambda asked: asked.completion(dict(list(asked.right_reply().items())[1:])),
    lambda asked: asked.completion(asked.right_reply() | {"99": 4}),
    lambda asked: asked.completion(asked.right_reply(), finish="length"),
    lambda asked: asked.completion("[" * 2**21),
    lambda asked: _with_first(asked, float("nan")),
    lambda asked: _with_first(asked, -1.5),
    lambda asked: _with_first(asked, 5),
    lambda asked: web.json_response({"choices": [{"finish_reason": "stop"}]}),
    lambda asked: web.Response(text="<html>Welcome to the gateway</html>"),
]
