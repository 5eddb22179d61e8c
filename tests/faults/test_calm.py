"""The harness notices a worker that is stuck."""

from itertools import count, repeat
from types import SimpleNamespace
from unittest.mock import AsyncMock

from tests.faults import calm


def fleet_with(posted, is_healthy):
    workers = [AsyncMock(), AsyncMock()]
    for worker, name, counts, health in zip(
        workers, ["sound", "stuck"], [count(), posted], [True, is_healthy], strict=True
    ):
        worker.name = name
        worker.posted.side_effect = counts
        worker.is_healthy.return_value = health
    return SimpleNamespace(live=workers)


async def test_one_that_posts_no_more():
    assert "stuck takes no new work" in await calm.not_working(fleet_with(repeat(7), True), 0.5)
    assert await calm.not_working(fleet_with(count(), True)) == []


async def test_one_that_is_unhealthy():
    assert await calm.stop_all(fleet_with(count(), False), 0.2) == ["stuck is unhealthy"]


async def test_offsets_that_stop_short():
    group = AsyncMock(**{"has_committed.return_value": False})
    [finding] = await calm.not_finished(group, SimpleNamespace(posted=7), 0.2)
    assert "did not reach the end" in finding
