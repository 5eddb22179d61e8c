"""The geometry of a bar chart over time. Widths are percentages, so it fits any screen."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

HEIGHT = 200
_MOST_DAYS, _MOST_WEEKS = 100, 60
_GRID_LINES = 5
_LABELS = 5


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    values: list[int]  # one for each series
    blocks: list[tuple[int, int]]  # the top and the height of each, in pixels
    tick: str  # on the axis; "" for most bars


@dataclass(frozen=True, slots=True)
class Chart:
    period: str  # of one bar
    bars: list[Bar]
    grid: list[tuple[int, int]]  # a value and its distance from the top


def chart(series: Sequence[Mapping[date, int]], first: date, last: date) -> Chart:
    """The series stacked in their order, from the first day to the last."""
    days = [first + timedelta(days=offset) for offset in range((last - first).days + 1)]
    if len(days) <= _MOST_DAYS:
        period, labels = "day", [f"{day.day} {day:%b %Y}" for day in days]
    elif len(days) <= _MOST_WEEKS * 7:
        mondays = (day - timedelta(days=day.weekday()) for day in days)
        period, labels = "week", [f"{day.day} {day:%b %Y}" for day in mondays]
    else:
        period, labels = "month", [f"{day:%b %Y}" for day in days]
    sums: dict[str, Counter[int]] = {label: Counter() for label in labels}
    for day, label in zip(days, labels, strict=True):
        sums[label].update({at: values.get(day, 0) for at, values in enumerate(series)})

    highest = max((+own).total() for own in sums.values())
    step = next(s for p in count() for m in (1, 2, 5) if (s := m * 10**p) * _GRID_LINES >= highest)
    top = max(step, -(-highest // step) * step)
    every = -(-len(sums) // _LABELS)
    bars = []
    for at, (label, own) in enumerate(sums.items()):
        blocks, below, floor = [], 0, HEIGHT
        for value in own.values():
            below += max(value, 0)
            ceiling = HEIGHT - below * HEIGHT // top
            blocks.append((ceiling, floor - ceiling))
            floor = ceiling
        tick = label if period == "month" else label.rpartition(" ")[0]
        bars.append(Bar(label, list(own.values()), blocks, tick * (at % every == every // 2)))
    grid = [(value, HEIGHT - value * HEIGHT // top) for value in range(0, top + 1, step)]
    return Chart(period, bars, grid if highest else grid[:1])
