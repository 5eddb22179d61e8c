"""Numbers, times and addresses as the pages show them. Money stays in integers throughout."""

from datetime import UTC, datetime
from urllib.parse import urlencode

from ada_url import URL

from worker.records import DECIMALS, FULL_SUPPORT, UNIT
from worker.settlement.money import decimals_of

ROOT = "/console"
_SHADES = 5


def address(page: str = "", **parameters: object) -> str:
    """Names travel in the query: a browser rewrites `..` in a path, however it is escaped."""
    query = urlencode({name: value for name, value in parameters.items() if value is not None})
    return f"{ROOT}/{page}{'?' * bool(query)}{query}"


def web_link(url: str | None) -> str | None:
    """Where a browser would go, if that is a web page."""
    try:
        parsed = URL(url or "")
    except ValueError:
        return None
    return parsed.href if parsed.protocol in ("http:", "https:") else None


def fixed(units: int, decimals: int) -> str:
    """Billionths, rounded half up and grouped in thousands."""
    last = 10 ** (DECIMALS - decimals)
    whole, part = divmod((abs(units) + last // 2) // last, 10**decimals)
    number = f"{whole:,}.{part:0{decimals}}" if decimals else f"{whole:,}"
    return "−" * (units < 0 and bool(whole or part)) + number


def exact(units: int) -> str:
    return fixed(units, DECIMALS).rstrip("0").rstrip(".")


def brief(units: int) -> str:
    """For an axis, whose values are round."""
    for letter, size in (("T", 10**12), ("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if units >= size * UNIT:
            return exact(units // size) + letter
    return exact(units)


def money(units: int, currency: str) -> str:
    """In the currency's own decimals; a small sum keeps three digits, so it is not 0."""
    usual = decimals_of(currency)
    if not units or abs(units) >= (UNIT // 10 if usual else UNIT):
        return fixed(units, usual)
    whole, _, part = fixed(units, min(DECIMALS, DECIMALS + 3 - len(str(abs(units))))).partition(".")
    return f"{whole}.{part.rstrip('0').ljust(usual, '0')}".rstrip(".")


def part_of(units: int, whole: int) -> str:
    """All parts of one sum get the same decimals: enough for four digits of the sum."""
    return fixed(units, max(2, min(DECIMALS, DECIMALS + 4 - len(str(whole)))) if whole else 2)


def percent(part: float, whole: int = UNIT) -> str:
    return fixed(int(part * 100 * UNIT // whole) if whole else 0, 1) + "%"


def score(support: int) -> str:
    return fixed(support * UNIT // FULL_SUPPORT, 2)


def exact_score(support: int) -> str:
    return exact(support * UNIT // FULL_SUPPORT)


def shade(support: int) -> int:
    """From 0 to `_SHADES`. Only no support at all is blank."""
    return -(-support * _SHADES // FULL_SUPPORT)


def moment(time: datetime) -> str:
    time = time.astimezone(UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"
