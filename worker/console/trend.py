"""Earnings over time, in credits or in one currency."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from worker.console.charts import Chart, chart
from worker.ledger.balances import Balance
from worker.months import month_after

CREDITS = "credits"


@dataclass(frozen=True, slots=True)
class Trend:
    chart: Chart
    unit: str
    units: list[str]  # to choose from


def days_of(month: date | None) -> tuple[date, date]:
    """The first and the last; of all time, if there is no month."""
    return (month, month_after(month) - timedelta(days=1)) if month else (date.min, date.max)


def trend(series: Sequence[Mapping[date, Balance]], month: date | None, unit: str) -> Trend | None:
    """Currencies are never added up. By default it is in the one that most days have."""
    days = {day for balances in series for day in balances}
    if not days:
        return None
    seen = Counter(code for own in series for balance in own.values() for code in balance.amounts)
    units = [*sorted(seen, key=lambda code: (-seen[code], code)), CREDITS]
    unit = unit if unit in units else units[0]
    values = [
        {day: b.credits if unit == CREDITS else b.amounts.get(unit, 0) for day, b in own.items()}
        for own in series
    ]
    span = days_of(month) if month else (min(days), max(days))
    return Trend(chart(values, *span), unit, units)
