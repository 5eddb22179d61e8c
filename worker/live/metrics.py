"""The live view's metrics. Only a few providers are ever labels at one time."""

from heapq import nlargest

from prometheus_client import Counter, Gauge

from worker.events.alert import Alert
from worker.live.windows import Window

TOP_PROVIDERS = 20

RESULTS = Counter("maxshapley_live_results", "Records read from the results topic.", ["outcome"])
ALERTS = Counter("maxshapley_live_alerts", "Alerts raised.", ["kind"])
ACTIVE = Gauge("maxshapley_live_active", "1 in the process that reads the results, 0 in a spare.")
LAG = Gauge("maxshapley_live_lag", "Results not yet fetched.")
KEPT = Gauge("maxshapley_live_kept_answers", "Answers in all the windows that are kept.")
_END = Gauge("maxshapley_live_window_end_seconds", "When the last window ended, in Unix time.")
_ANSWERS = Gauge("maxshapley_live_window_answers", "Answers in the last window.")
_UNSUPPORTED = Gauge("maxshapley_live_unsupported", "What no source supported in the last window.")
_SHARE = Gauge("maxshapley_live_share", "The largest shares of the last window.", ["provider"])
_MOVE = Gauge("maxshapley_live_move", "Alarming moves in the last window.", ["kind", "provider"])

# Prometheus sees no increase in a series that first appears at 1.
for _kind in ("share_jump", "unsupported_drift"):
    ALERTS.labels(_kind)


def show(window: Window, end_s: float, alerts: list[Alert]) -> None:
    _END.set(end_s)
    _ANSWERS.set(window.answers)
    _UNSUPPORTED.set(window.unsupported.shares / max(1, window.answers))
    _SHARE.clear()
    for name, sums in nlargest(TOP_PROVIDERS, window.providers.items(), lambda p: p[1].shares):
        _SHARE.labels(name).set(sums.shares / window.answers)
    _MOVE.clear()
    for alert in nlargest(TOP_PROVIDERS, alerts, lambda alert: abs(alert.move)):
        _MOVE.labels(alert.kind, alert.provider or "").set(alert.move)


def show_nothing() -> None:
    """A spare's windows are empty or stale."""
    ACTIVE.set(0)
    KEPT.set(0)
    show(Window(), 0, [])
