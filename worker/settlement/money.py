"""Amounts as people type them, and as banks take them."""

import re

from iso4217 import Currency

from worker.errors import Refused
from worker.events.fields import MAX_AMOUNT
from worker.records import DECIMALS, UNIT, decimal_text, units_of

_DECIMALS_OF = {currency.code: currency.exponent for currency in Currency}
_USUAL_DECIMALS = 2


def read_amount(text: str) -> int:
    if not re.fullmatch(rf"[+-]?\d{{1,15}}(\.\d{{1,{DECIMALS}}})?", text.strip(), re.ASCII):
        raise Refused(
            f"the amount must be a number such as 1000.50, with at most {DECIMALS} decimals"
            f" and below {MAX_AMOUNT:,}"
        )
    return units_of(text.strip())


def read_currency(text: str) -> str:
    if (code := text.strip().upper()) not in _DECIMALS_OF:
        raise Refused("the currency must be an ISO 4217 code such as USD")
    return code


def decimals_of(currency: str) -> int:
    # Gold has none, and a code that has been withdrawn is still in the ledger.
    decimals: int | None = _DECIMALS_OF.get(currency)
    return _USUAL_DECIMALS if decimals is None else decimals


def payable(amount: int, currency: str) -> int:
    """Down to a whole number of the currency's smallest coin."""
    coin: int = UNIT // 10 ** decimals_of(currency)
    return amount - amount % coin


def money_text(amount: int, currency: str) -> str:
    return with_decimals(decimal_text(amount), currency)


def with_decimals(decimal: str, currency: str) -> str:
    """With the currency's own number of decimals, or more where the amount has more."""
    whole, _, part = decimal.partition(".")
    return f"{whole}.{part.ljust(decimals_of(currency), '0')}".rstrip(".")
