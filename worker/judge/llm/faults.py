"""Whose fault an LLM server's error is."""

import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import aiohttp
import httpx

from worker.errors import Failed, Halt, Retry

_LONGEST_RETRY_AFTER_S = 600.0
_DETAIL_CHARS = 500

# Error bodies are objects, arrays or not JSON at all, so they are searched as text.
_OUT_OF_QUOTA = re.compile(
    r"insufficient_quota|enforced_spend_limit_reached|quotaId\W+\w*PerDay", re.IGNORECASE
)
_OWN_LIMIT = re.compile(
    r"reached your specified (\w+ )?API usage limits|credit balance is too low", re.IGNORECASE
)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)
_FILTERED = re.compile(r"content[ _](filter|policy)|invalid_prompt", re.IGNORECASE)
# Gateways send their upstream's error inside a 200.
_WRAPPED_STATUS = re.compile(rb'"error"\s*:\s*\{[^{}]*?"code"\s*:\s*([45]\d\d)\b')


class Unusable(Exception):
    """The reply is not what was asked for: ask again. The message never quotes the reply."""

    def __init__(self, cause: str, detail: str = "") -> None:
        super().__init__(cause)
        self.detail = detail[:_DETAIL_CHARS]


class Turned(Unusable):
    """The server turned the request down. The fault may be the event's or the operator's."""


def wrapped_status(body: bytes) -> int | None:
    found = _WRAPPED_STATUS.search(body)
    return int(found[1]) if found else None


def fault_of(status: int, headers: httpx.Headers, text: str) -> Exception:
    if status == 402 or (status == 429 and _OUT_OF_QUOTA.search(text)):
        return Halt(f"the LLM account is out of quota or credit (HTTP {status})")
    if status in (408, 409, 429) or status >= 500:
        return Retry(f"the LLM server answered HTTP {status}", retry_after_s(headers))
    if _OWN_LIMIT.search(text):
        # A 400 may echo the request, so even these words are believed only of a probe.
        return Turned(f"the LLM account has reached its spending limit (HTTP {status})", text)
    if status in (400, 413, 422) and _TOO_LONG.search(text):
        cause = "the prompt is too long for the model; lower MAXSHAPLEY_LLM_CONTEXT_TOKENS"
        return Failed(cause, text[:_DETAIL_CHARS])
    if status == 400 and _FILTERED.search(text):
        return Failed("the LLM server's content filter refused it", text[:_DETAIL_CHARS])
    advice = {
        401: "; check MAXSHAPLEY_LLM_API_KEY",
        403: "; check MAXSHAPLEY_LLM_API_KEY",
        404: "; check MAXSHAPLEY_LLM_MODEL and MAXSHAPLEY_LLM_BASE_URL",
    }
    return Turned(f"the LLM server answered HTTP {status}{advice.get(status, '')}", text)


def connection_fault(error: BaseException, host: str) -> Exception:
    if isinstance(error, ssl.SSLCertVerificationError) or "WRONG_VERSION_NUMBER" in str(error):
        return Halt(f"no TLS with the LLM server; check MAXSHAPLEY_LLM_BASE_URL: {error}")
    if isinstance(error, aiohttp.ClientHttpProxyError):
        cause = f"the proxy answered HTTP {error.status} when asked for the LLM server at {host}"
        is_denied = error.status in (401, 403, 407)
        return Halt(f"{cause}; check HTTPS_PROXY and NO_PROXY") if is_denied else Retry(cause)
    return Retry(f"cannot reach the LLM server at {host} ({type(error).__name__})")


def retry_after_s(headers: httpx.Headers) -> float:
    after = headers.get("retry-after", "")
    spellings: list[Callable[[], float]] = [
        lambda: float(headers.get("retry-after-ms", "")) / 1000,
        lambda: float(after),
        lambda: (parsedate_to_datetime(after) - datetime.now(UTC)).total_seconds(),
    ]
    for read in spellings:
        with suppress(ValueError, TypeError, OverflowError):
            if (seconds := read()) >= 0:
                return min(seconds, _LONGEST_RETRY_AFTER_S)
    return 0.0
