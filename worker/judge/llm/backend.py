"""Requests to the LLM server, under one bound for the process."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar

import httpx
import orjson
from pydantic import ValidationError
from pydantic_core import from_json, to_json

from worker.errors import Failed, Halt, Retry
from worker.judge.llm.dialects import DIALECTS, Completion, Prompt
from worker.judge.llm.faults import Turned, Unusable, fault_of, wrapped_status
from worker.judge.llm.pacing import Pace
from worker.judge.llm.passages import estimate_tokens
from worker.judge.llm.prompts import PROBE
from worker.judge.llm.wire import HEADERS, exchange, request_of
from worker.records import Usage
from worker.retry import until_done
from worker.settings import Settings
from worker.telemetry import LLM_REQUESTS, LLM_TOKENS

T = TypeVar("T")

ATTEMPTS = 3
_INPUT_TOKENS = LLM_TOKENS.labels("input")
_OUTPUT_TOKENS = LLM_TOKENS.labels("output")


class Backend:
    def __init__(self, transport: httpx.AsyncBaseTransport, settings: Settings) -> None:
        self._transport = transport
        self._dialect = DIALECTS[settings.llm_api or "openai"]
        self._key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else None
        base = httpx.URL(str(settings.llm_base_url))
        path = base.raw_path.decode().partition("?")[0]  # with its escapes
        self._url = base.copy_with(path=self._dialect.url(path.rstrip("/")))
        self._headers = httpx.Headers(HEADERS | self._dialect.headers(self._key))
        self.options: dict[str, Any] = {
            "model": settings.llm_model,
            settings.llm_max_tokens_field: settings.llm_max_output_tokens,
        }
        if settings.llm_temperature != "none":
            self.options["temperature"] = settings.llm_temperature
        self.options |= settings.llm_extra_body or {}
        self._around = lru_cache(self._body_around_data)

        self._timeout_s = settings.llm_timeout_s
        self._slots = asyncio.Semaphore(settings.llm_max_concurrency)
        self._requests = Pace(settings.llm_requests_per_minute)
        self._tokens = Pace(settings.llm_tokens_per_minute)
        self._quiet_until = 0.0
        self._probing = asyncio.Lock()
        self._halt: str | None = None

    async def ask(self, prompt: Prompt, read: Callable[[str], T], usage: Usage) -> T:
        """The reply, once `read` accepts it. Raises Failed or Halt."""
        asked = prompt
        for _ in range(ATTEMPTS):
            try:
                return read(_text_of(await self._complete(asked, usage)))
            except Turned as turned:
                await self._probe(usage)
                fault: Unusable = turned
            except Unusable as unusable:
                fault = unusable
                # At temperature 0 the same prompt would bring the same reply.
                asked = replace(prompt, instruction=f"{prompt.instruction}\nReply with JSON only.")
        raise Failed(f"no usable reply in {ATTEMPTS} attempts: {fault}", fault.detail)

    async def _probe(self, usage: Usage) -> None:
        """A server that also turns down a harmless request is the operator's to mend."""
        async with self._probing:
            try:
                await self._complete(PROBE, usage)
            except Turned as turned:
                # The probe holds no user's text, so the server's own words may be logged.
                self._halt = f"{turned}. It said: {turned.detail}"
                raise Halt(self._halt) from None

    def _complete(self, prompt: Prompt, usage: Usage) -> Awaitable[Completion]:
        return until_done("llm", lambda: self._attempt(prompt, usage))

    async def _attempt(self, prompt: Prompt, usage: Usage) -> Completion:
        paced = self._tokens.is_limited
        estimate = estimate_tokens(prompt.instruction + prompt.data) if paced else 0
        async with self._slots:
            if (quiet_s := self._quiet_until - time.monotonic()) > 0:
                await asyncio.sleep(quiet_s)
            if paced:
                await self._tokens.take(estimate)
            if self._requests.is_limited:
                await self._requests.take(1)
            if self._halt:
                raise Halt(self._halt)
            usage.requests += 1
            LLM_REQUESTS.inc()
            response, body = await exchange(self._transport, self._request(prompt), self._timeout_s)
        completion = self._read(response, body)
        usage.input_tokens += completion.input_tokens
        usage.output_tokens += completion.output_tokens
        _INPUT_TOKENS.inc(completion.input_tokens)
        _OUTPUT_TOKENS.inc(completion.output_tokens)
        if paced and (counted := completion.input_tokens + completion.output_tokens):
            self._tokens.charge(counted - estimate)
        return completion

    def _request(self, prompt: Prompt) -> httpx.Request:
        before, after = self._around(prompt.instruction, prompt.schema)
        return request_of(self._url, self._headers, before + orjson.dumps(prompt.data) + after)

    def _body_around_data(self, instruction: str, schema: str) -> tuple[bytes, bytes]:
        """Requests differ in little but their data, so the rest is written once."""
        gap = secrets.token_hex()
        body = self._dialect.body(instruction, gap, from_json(schema))
        before, after = to_json(_merged(body, self.options)).split(to_json(gap))
        return before, after

    def _read(self, response: httpx.Response, body: bytes) -> Completion:
        status = response.status_code
        if 200 <= status < 300:
            try:
                return self._dialect.completion(body)
            except ValidationError:
                if (wrapped := wrapped_status(body)) is None:
                    raise Unusable("the server's body is not a completion") from None
                status = wrapped
        text = body.decode(errors="replace")
        fault = fault_of(status, response.headers, text.replace(self._key or "***", "***"))
        if isinstance(fault, Halt):
            self._halt = str(fault)
        elif isinstance(fault, Retry) and status == 429:
            # A rate limit is the account's, so every request waits it out.
            self._quiet_until = max(self._quiet_until, time.monotonic() + fault.after_s)
        raise fault


def _text_of(completion: Completion) -> str:
    if completion.refused:
        raise Failed("the model refused to judge it")
    if not completion.finished:
        raise Unusable("the reply was cut short; see MAXSHAPLEY_LLM_MAX_OUTPUT_TOKENS")
    return completion.text


def _merged(body: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """Options extend an object that the body has, such as `output_config`, and keep its schema."""
    return options | {
        name: options[name] | value if isinstance(options.get(name), dict) else value
        for name, value in body.items()
    }
