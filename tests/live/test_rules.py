from datetime import UTC, datetime
from itertools import count

import pytest

from tests.live.traffic import START_S, WINDOW_S, Traffic, caught, false_alarms, raised_by
from worker.live.observation import Observation


def story(*splits, answers=100):
    """A window for each (acme's share, unsupported). `birch` has the rest."""
    digests = count()
    for number, (acme, unsupported) in enumerate(splits):
        shares = {"acme": acme, "birch": 1 - acme - unsupported}
        time_s = START_S + number * WINDOW_S
        yield [Observation(next(digests), time_s, unsupported, shares) for _ in range(answers)]


def told(alerts):
    return [
        ((a.window_start.timestamp() - START_S) / WINDOW_S, a.provider, a.value) for a in alerts
    ]


def test_a_jump_names_the_provider_that_rose_and_not_the_one_that_fell():
    [alert] = raised_by(story((0.2, 0), (0.22, 0), (0.5, 0)))
    assert alert.model_dump() == {
        "id": "share_jump/2026-01-15T12:10:00+00:00/acme",
        "kind": "share_jump",
        "provider": "acme",
        "window_start": datetime(2026, 1, 15, 12, 10, tzinfo=UTC),
        "window_end": datetime(2026, 1, 15, 12, 15, tzinfo=UTC),
        "value": 0.5,
        "baseline": 0.21,
        "answers": 100,
        "baseline_answers": 200,
        "raised_at": datetime(2026, 1, 15, 12, 15, tzinfo=UTC),
    }


@pytest.mark.parametrize(("after", "alerts"), [(0.19, 1), (0.21, 0), (0.39, 0), (0.41, 1)])
def test_unsupported_may_move_either_way(after, alerts):
    raised = raised_by(story((0, 0.3), (0, after)), live_share_jump=0.9)
    assert [(a.kind, a.value, a.baseline) for a in raised] == [
        ("unsupported_drift", after, 0.3)
    ] * alerts


def test_small_moves_and_thin_windows_raise_nothing():
    assert raised_by(story((0.2, 0), (0.249, 0))) == []
    assert raised_by(story((0.2, 0), (0.9, 0), answers=99)) == []
    thin, full = story((0.2, 0), (0.9, 0))
    assert raised_by([thin[:99], full]) == []


def test_a_lasting_jump_is_told_once_and_again_if_it_grows():
    splits = [(0.1, 0)] * 12 + [(0.3, 0)] * 3 + [(0.6, 0)] * 30
    assert told(raised_by(story(*splits))) == [(12, "acme", 0.3), (15, "acme", 0.6)]


def test_the_same_jump_is_news_again_once_it_has_left_the_baseline():
    splits = ([(0.1, 0)] * 12 + [(0.3, 0)]) * 2
    assert told(raised_by(story(*splits))) == [(12, "acme", 0.3), (25, "acme", 0.3)]


def test_a_slow_drift_is_not_taken_for_noise():
    traffic = Traffic(1, 500)
    windows = (traffic.window(n, ungrounded=0.03 * max(0, n - 11)) for n in range(26))
    alerts = raised_by(windows)
    assert {(alert.kind, alert.move > 0.1) for alert in alerts} == {("unsupported_drift", True)}


@pytest.mark.parametrize(("answers", "repeats"), [(100, 1), (300, 10)])
def test_a_day_of_steady_noisy_traffic_raises_at_most_one_alert(answers, repeats):
    assert false_alarms(288, answers, repeats) <= 1


def test_real_changes_stand_out_from_that_noise():
    assert caught(5, 300, taken=0.15) == 5
    assert caught(5, 300, ungrounded=0.28) == 5
