"""Results and observations for tests. `python -m tests.live.traffic` measures the alert rules."""

import random
from datetime import UTC, datetime
from itertools import accumulate, count

from worker.live.observation import Observation
from worker.live.rules import alerts_in, is_news
from worker.live.windows import Windows
from worker.settings import Settings

START_S = 1_768_478_400  # 2026-01-15T12:00:00Z
WINDOW_S = 300


def result(id, window=0, unsupported=0.0, **shares):
    return {
        "id": id,
        "occurred_at": datetime.fromtimestamp(START_S + window * WINDOW_S, UTC).isoformat(),
        "key_points": [{"text": "Owls hunt at night.", "weight": 1.0}],
        "sources": [{"id": "s", "provider": p, "share": share} for p, share in shares.items()],
        "unsupported": unsupported,
        "redistributed": 0.0,
    }


class Traffic:
    """Answers with one to four of 200 providers, whose popularity follows Zipf's law."""

    def __init__(self, seed, answers, repeats=1):
        self._random = random.Random(seed)
        self._answers, self._repeats = answers, repeats
        self._names = [f"p{rank}" for rank in range(1, 201)]
        self._popularity = list(accumulate(1 / rank for rank in range(1, 201)))
        self._digests = count()

    def window(self, number, taken=0.0, ungrounded=0.0):
        """`taken` of the answers go wholly to `rogue`, and `ungrounded` have no support."""
        size = round(self._answers * self._random.uniform(1, 1.5))
        while size > 0:
            draw = self._random.random()
            if draw < taken:
                split = 0.0, {"rogue": 1.0}
            else:
                split = (1.0, {}) if draw < taken + ungrounded else self._split()
            # A popular query comes many times in a window, with the same credits.
            for _ in range(self._random.randint(1, 2 * self._repeats - 1)):
                size -= 1
                yield Observation(next(self._digests), START_S + number * WINDOW_S, *split)

    def _split(self):
        draw = self._random
        unsupported = 1.0 if draw.random() < 0.1 else draw.betavariate(1, 4)
        names = draw.choices(self._names, cum_weights=self._popularity, k=draw.randint(1, 4))
        weights = {name: draw.expovariate(1) for name in names}
        scale = (1 - unsupported) / sum(weights.values())
        return unsupported, {name: weight * scale for name, weight in weights.items()}


def raised_by(windows_of_observations, **changes):
    settings = Settings(**changes)
    windows, raised = Windows(WINDOW_S, settings.live_baseline_windows), []
    for number, observations in enumerate(windows_of_observations):
        now_s = START_S + (number + 1) * WINDOW_S
        for observation in observations:
            windows.add(observation, now_s)
        for due in windows.take_due(now_s) + windows.take_due(now_s):
            for alert in alerts_in(windows, due, settings, now_s):
                if is_news(alert, raised, settings):
                    raised.append(alert)
    return raised


def false_alarms(windows, answers, repeats=1):
    traffic = Traffic(0, answers, repeats)
    return len(raised_by(traffic.window(number) for number in range(windows)))


def caught(trials, answers, repeats=1, **change):
    """In how many trials the first window after the change raises its alert."""
    provider = "rogue" if "taken" in change else None
    hits = 0
    for seed in range(trials):
        traffic = Traffic(seed, answers, repeats)
        alerts = raised_by([*map(traffic.window, range(12)), traffic.window(12, **change)])
        last_s = START_S + 12 * WINDOW_S
        hits += any((a.provider, a.window_start.timestamp()) == (provider, last_s) for a in alerts)
    return hits


if __name__ == "__main__":
    for answers, repeats in [(100, 1), (1000, 1), (100, 10), (1000, 10)]:
        print(
            f"{answers}+ answers a window, each {repeats} times on average:",
            f"{false_alarms(2016, answers, repeats)} false alarms in a week; of 50 changes, caught",
            {f"share +{n}": caught(50, answers, repeats, taken=n) for n in (0.1, 0.2)},
            {"unsupported +0.2": caught(50, answers, repeats, ungrounded=0.28)},
            flush=True,
        )
