"""The arithmetic of a statement, for those who write one and those who check it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import Any

from worker.records import Act, decimal_text, units_of

FORMAT = 1
# Not under the signature. They follow from the evidence, and are checked against it.
DERIVED = ("items", "urls")
# The postings that a statement lists one by one.
ITEMISED = (Act.ADJUSTMENT, Act.PAYOUT, Act.RETURNED)
# Each correction of a closed month rounds its pool money by a billionth or two.
_CARRIED_SLACK = 100_000
# A bank takes ids of up to 35 characters.
_PAYOUT_DIGITS = 24
COLUMNS = ("opening", "earned", "adjustments", "paid", "closing")


def balances_of(
    month: str, openings: Mapping[str, int], lines: Iterable[Mapping[str, Any]]
) -> dict[str, Any]:
    """Its credits, and for each currency: opening + earned + adjustments - paid = closing."""
    credits = 0
    sums: dict[str, Counter[str]] = defaultdict(Counter)
    for currency, opening in openings.items():
        sums[currency].update(opening=opening, closing=opening)
    for line in lines:
        is_own = line["earned_in"] == month
        credits += units_of(line["credits"]) * is_own
        if amount := units_of(line["amount"]):
            own = sums[line["currency"]]
            own["closing"] += amount
            if line["kind"] in (Act.PAYOUT, Act.RETURNED):
                own["paid"] -= amount
            elif is_own and line["kind"] in (Act.ANSWER, Act.CLAIM, Act.POOL):
                own["earned"] += amount
            else:
                own["adjustments"] += amount
    return {
        "credits": decimal_text(credits),
        "balances": [
            {"currency": currency} | {name: decimal_text(own[name]) for name in COLUMNS}
            for currency, own in sorted(sums.items())
        ],
    }


def follows_the_pools(summary: Mapping[str, Any]) -> bool:
    """Whether its pool money is what its credits of each month are worth."""
    pools = {**summary["earlier_pools"], summary["month"]: summary["pool"]}
    credits: Counter[str] = Counter()
    money: Counter[str] = Counter()
    for line in summary["lines"]:
        month = line["earned_in"]
        credits[month] += units_of(line["credits"])
        if line["kind"] == Act.POOL:
            money[month] += units_of(line["amount"])
            if line["currency"] != (pools.get(month) or {}).get("currency"):
                return False
    for month, pool in pools.items():
        amount, total = (units_of(pool["amount"]), units_of(pool["credits"])) if pool else (0, 1)
        slack = 1 if month == summary["month"] else _CARRIED_SLACK
        if abs(money[month] * total - amount * credits[month]) >= slack * total:
            return False
    return True


def payout_id(month: str, provider: str, currency: str) -> str:
    """A ledger that is restored from before a payout makes it again under the same id."""
    digest = sha256(f"{currency} {provider}".encode()).hexdigest()[:_PAYOUT_DIGITS]
    return f"MS-{month.replace('-', '')}-{digest.upper()}"


def item_of(shown: Mapping[str, Any], provider: str, amount: int, currency: str) -> dict[str, Any]:
    return {
        "posting": shown["posting"],
        "kind": shown["kind"],
        "about": shown["reason"] or payout_id(shown["earned_in"], provider, currency),
        "amount": decimal_text(amount),
        "currency": currency,
    }


def url_lines(sums: Iterable[tuple[str, str | None, int, int]]) -> list[dict[str, Any]]:
    """From URLs with their currency, credits and amount. The largest credit comes first."""
    return [
        {
            "url": url or None,
            "credits": decimal_text(credits),
            "amount": decimal_text(amount),
            "currency": currency or None,
        }
        for url, currency, credits, amount in sorted(sums, key=lambda s: (-s[2], s[0], s[1] or ""))
        if credits or amount
    ]
