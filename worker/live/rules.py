"""When a window differs enough from its baseline for an alert. Pure arithmetic."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from heapq import nlargest
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

from worker.events.alert import Alert, AlertKind
from worker.live.windows import Sums, Window, Windows
from worker.settings import Settings

# Every provider is tested in every window, so the usual two or three would cry wolf daily.
_STANDARD_ERRORS = 4
_YARDSTICK_PROVIDERS = 10
_ROUNDING = 1e-9


class _Sample(NamedTuple):
    answers: int
    mean: float
    variance: float


def alerts_in(windows: Windows, number: int, settings: Settings, now_s: float) -> Iterator[Alert]:
    window, baseline = windows.kept[number], windows.baseline(number)
    if min(window.answers, sum(w.answers for w in baseline)) < settings.live_min_answers:
        return
    # The long tail of providers cannot have risen by more than it holds.
    least_shares = settings.live_share_jump * window.answers
    risers = [name for name, sums in window.providers.items() if sums.shares >= least_shares]
    start = datetime.fromtimestamp(number * windows.length_s, UTC)
    repetition = _repetition(baseline)
    for provider in [None, *sorted(risers)]:
        kind: AlertKind = "share_jump" if provider else "unsupported_drift"
        current, usual = _sample([window], provider), _sample(baseline, provider)
        move = current.mean - usual.mean if provider else abs(current.mean - usual.mean)
        variance = max(current.variance, usual.variance) * repetition
        variance = max(variance, _wander(baseline, provider))
        error = math.sqrt(variance * (1 / current.answers + 1 / usual.answers))
        if move >= max(_least_move(kind, settings), _STANDARD_ERRORS * error):
            yield Alert(
                id="/".join(filter(None, [kind, start.isoformat(), provider])),
                kind=kind,
                provider=provider,
                window_start=start,
                window_end=start + timedelta(seconds=windows.length_s),
                value=round(current.mean, 6),
                baseline=round(usual.mean, 6),
                answers=current.answers,
                baseline_answers=usual.answers,
                raised_at=datetime.fromtimestamp(now_s, UTC),
            )


def is_news(alert: Alert, raised: list[Alert], settings: Settings) -> bool:
    """A move that lasts is told once, and again only if it goes as far again."""
    span = (alert.window_end - alert.window_start) * settings.live_baseline_windows
    direction = math.copysign(1, alert.move)
    return not any(
        other.id == alert.id
        or (
            other.provider == alert.provider
            and abs(other.window_start - alert.window_start) <= span
            and direction * other.move > 0
            and direction * (alert.value - other.value) < _least_move(alert.kind, settings)
        )
        for other in raised
    )


def _least_move(kind: AlertKind, settings: Settings) -> float:
    return settings.live_share_jump if kind == "share_jump" else settings.live_unsupported_drift


def _sample(windows: list[Window], provider: str | None) -> _Sample:
    """Of a provider's share of an answer, or of `unsupported`."""
    sums = [w.providers.get(provider, Sums()) if provider else w.unsupported for w in windows]
    answers = sum(window.answers for window in windows)
    mean = sum(s.shares for s in sums) / answers
    return _Sample(answers, mean, sum(s.squares for s in sums) / answers - mean * mean)


def _repetition(baseline: list[Window]) -> float:
    """How many answers tell as much as one independent answer would, since queries repeat.

    It is read off the large providers: a small one's first burst has no history to show it.
    """
    providers = baseline[-1].providers
    largest = nlargest(_YARDSTICK_PROVIDERS, providers, key=lambda name: providers[name].shares)
    ratios = [
        _wander(baseline, provider) / variance
        for provider in [None, *largest]
        if (variance := _sample(baseline, provider).variance) > _ROUNDING
    ]
    return max(1, median(ratios or [1]))


def _wander(baseline: list[Window], provider: str | None) -> float:
    """The variance of one answer that would explain the steps from window to window.

    Steps, unlike distances from the mean, do not take a slow drift for noise.
    """
    steps = pairwise(_sample([window], provider) for window in baseline)
    return fmean(
        [(a.mean - b.mean) ** 2 / (1 / a.answers + 1 / b.answers) for a, b in steps] or [0]
    )
