from prometheus_client import REGISTRY

from worker.live import metrics
from worker.live.observation import Observation
from worker.live.windows import Sums, Windows

NOW_S = 1005


def seen(digest, time_s, **shares):
    return Observation(digest, time_s, 0.5, shares or {"acme": 0.5})


def test_a_copy_never_counts_however_late_it_comes():
    windows = Windows(10, 2)
    outcomes = [windows.add(seen(*item), NOW_S) for item in [(1, 100), (2, 109.9), (1, 100)]]
    assert outcomes == ["counted", "counted", "duplicate"]
    assert windows.kept[10].providers == {"acme": Sums(1.0, 0.5)}
    windows.add(seen(3, 159), NOW_S)
    assert windows.add(seen(1, 100), NOW_S) == "duplicate"
    windows.add(seen(4, 160), NOW_S)
    assert windows.add(seen(1, 100), NOW_S) == "late"


def test_only_the_newest_windows_are_kept():
    windows = Windows(10, 2)
    for second in range(1000):
        windows.add(seen(second, second, **{f"p{second}": 0.5}), NOW_S)
    sizes = {n: (window.answers, len(window.providers)) for n, window in windows.kept.items()}
    assert sizes == dict.fromkeys(range(94, 100), (10, 10))


def test_a_time_in_the_future_expires_nothing():
    windows = Windows(10, 2)
    windows.add(seen(1, 1000), NOW_S)
    assert windows.add(seen(2, NOW_S + 11), NOW_S) == "early"
    assert list(windows.kept) == [100]


def test_a_window_is_due_once_it_has_ended_and_settled_and_again_after_a_straggler():
    windows = Windows(10, 2)
    windows.add(seen(1, 1000), NOW_S)
    assert [windows.take_due(now_s) for now_s in (1005, 1009, 1010, 1011)] == [[], [], [100], []]
    windows.add(seen(2, 1000), 1012)
    assert [windows.take_due(now_s) for now_s in (1012, 1013, 1014)] == [[], [100], []]


def test_a_window_whose_baseline_has_begun_to_expire_is_not_due():
    windows = Windows(10, 2)
    for number in range(90, 100):
        windows.add(seen(number, 10 * number), NOW_S)
    assert windows.take_due(NOW_S) + windows.take_due(NOW_S) == [96, 97, 98, 99]
    assert len(windows.baseline(96)) == 2


def test_only_the_last_windows_largest_providers_are_labels():
    windows = Windows(10, 2)
    for number in (1, 2):
        shares = {f"{number}-{rank}": 0.01 / rank for rank in range(1, 100)}
        windows.add(seen(number, 10 * number, **shares), NOW_S)
        metrics.show(windows.kept[number], 0, [])
    [family] = [f for f in REGISTRY.collect() if f.name == "maxshapley_live_share"]
    assert {sample.labels["provider"]: sample.value for sample in family.samples} == {
        f"2-{rank}": 0.01 / rank for rank in range(1, 21)
    }
