"""The harness notices a worker that is stuck."""

from itertools import chain, count, repeat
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


async def test_one_whose_first_scrape_failed():
    fleet = fleet_with(chain([None], repeat(7)), True)
    assert "stuck takes no new work" in await calm.not_working(fleet, 0.5)


async def test_a_worker_that_starts_during_the_last_check_is_not_stopped_before_it_is_up():
    fleet, successor = fleet_with(count(), True), AsyncMock()

    def is_replaced():
        fleet.live[0] = successor
        return True

    fleet.live[1].is_healthy.side_effect = is_replaced
    assert await calm.stop_all(fleet) == []
    successor.is_healthy.assert_awaited()


async def test_one_that_is_unhealthy():
    assert await calm.stop_all(fleet_with(count(), False), 0) == ["stuck is unhealthy"]


async def test_offsets_that_stop_short():
    group = AsyncMock(**{"has_committed.return_value": False})
    [finding] = await calm.not_finished(group, SimpleNamespace(posted=7), 0.2)
    assert "did not reach the end" in finding
