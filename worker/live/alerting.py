"""Checking the windows that are due, and telling of what is new."""

import time
from functools import partial

import faust

from worker.events.alert import Alert
from worker.live import metrics
from worker.live.rules import alerts_in, is_news
from worker.live.windows import Windows
from worker.retry import until_done
from worker.settings import Settings
from worker.stream.alerts import recent_alerts
from worker.stream.cluster import sorted_errors
from worker.telemetry import log

_REMEMBERED_ALERTS = 1000


async def raise_alerts(app: faust.App, windows: Windows, settings: Settings) -> None:
    now_s = time.time()
    found = [a for n in windows.take_due(now_s) for a in alerts_in(windows, n, settings, now_s)]
    if found:
        await until_done("kafka", partial(_publish, app, found, settings))


def show_last_window(windows: Windows, settings: Settings) -> None:
    now_s = time.time()
    metrics.ACTIVE.set(1)
    metrics.KEPT.set(sum(window.answers for window in windows.kept.values()))
    if (last := windows.last_ended(now_s)) is not None:
        alerts = list(alerts_in(windows, last, settings, now_s))
        metrics.show(windows.kept[last], (last + 1) * windows.length_s, alerts)


async def _publish(app: faust.App, found: list[Alert], settings: Settings) -> None:
    # The topic itself remembers what was raised, so no crash can make the two disagree.
    raised = await recent_alerts(settings, _REMEMBERED_ALERTS)
    for alert in found:
        if is_news(alert, raised, settings):
            key, value = alert.id.encode(), alert.model_dump_json().encode()
            with sorted_errors():
                await app.producer.send_and_wait(
                    settings.kafka_alerts_topic, key, value, None, None, None
                )
            raised.append(alert)
            metrics.ALERTS.labels(alert.kind).inc()
            log.warning("alert", **alert.model_dump(mode="json"))
