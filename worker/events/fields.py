"""Field types of an answer event. Their messages never quote the value: it may be users' text."""

import re
from datetime import UTC, datetime
from decimal import Context, Decimal
from typing import Annotated

from iso4217 import Currency
from pydantic import AfterValidator, BeforeValidator, WithJsonSchema

from worker.records import DECIMALS

MAX_AMOUNT = 10**15
# Unset times are written as year 1 or 1970 by many languages.
EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
LATEST = datetime(9999, 1, 1, tzinfo=UTC)

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECIMAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", re.ASCII)
_DOUBLE, _SHORT = Context(prec=15), Context(prec=12)
_CURRENCIES = frozenset(currency.code for currency in Currency)


def _whole_characters(text: str) -> str:
    # A snippet cut in the middle of an emoji leaves half of it, which UTF-8 cannot hold.
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _storable(text: str) -> str:
    return _whole_characters(text).replace("\0", "\ufffd")


def _number_as_text(value: object) -> object:
    return str(value) if type(value) is int else value


def _printable(name: str) -> str:
    if UNPRINTABLE.search(name):
        raise ValueError("must not hold control characters")
    return name


def _amount(value: object) -> Decimal:
    written = value.strip() if isinstance(value, str) else str(value)
    if not _DECIMAL.fullmatch(written):
        raise ValueError('must be a plain decimal such as "0.004", with a point and no grouping')
    amount = Decimal(written)
    if not 0 <= amount < MAX_AMOUNT:
        raise ValueError("must be at least 0 and below 10^15")
    exact = round(amount, DECIMALS)
    # A producer's float arithmetic writes the number 0.30000000000000004 for 0.3.
    is_noise = not isinstance(value, str) and _DOUBLE.plus(amount) == _SHORT.plus(exact) == exact
    if amount != exact and not is_noise:
        raise ValueError(f"must have at most {DECIMALS} decimals")
    return exact


def _currency(code: str) -> str:
    code = code.strip().upper()
    if code not in _CURRENCIES:
        raise ValueError("must be an ISO 4217 code such as USD")
    return code


def read_time(value: object) -> datetime:
    example = "such as 2026-01-15T12:00:00Z"
    try:
        time = datetime.fromisoformat(str(value).strip().upper())
    except ValueError:
        raise ValueError(f"must be an ISO 8601 time {example}") from None
    if time.tzinfo is None:
        raise ValueError(f"has no offset, so its month is unknown; write it {example}")
    if not EARLIEST <= time < datetime.max.replace(tzinfo=UTC):
        raise ValueError("must lie in the years 2000 to 9999")
    return time.astimezone(UTC)


Text = Annotated[str, AfterValidator(_whole_characters)]
Label = Annotated[str, AfterValidator(_storable)]
SourceId = Annotated[Label, BeforeValidator(_number_as_text, json_schema_input_type=str | int)]
Name = Annotated[
    str,
    AfterValidator(str.strip),
    AfterValidator(_printable),
    BeforeValidator(_number_as_text, json_schema_input_type=str | int),
]
Amount = Annotated[
    Decimal, BeforeValidator(_amount), WithJsonSchema({"type": ["string", "number"]})
]
CurrencyCode = Annotated[str, AfterValidator(_currency)]
Time = Annotated[datetime, BeforeValidator(read_time)]
