"""Short runs of the harness, on servers that no other test shares."""

import asyncio
import signal

import pytest

from tests.conftest import serving
from tests.faults.faults import WEIGHTS, plan
from tests.faults.rig import open_rig
from tests.faults.run import run
from tests.faults.servers import MortalKafka, MortalPostgres
from tests.faults.traffic import answer_in
from tests.faults.waiting import until

# A busy machine stretches a run, and each wait in it has a limit of its own.
pytestmark = pytest.mark.timeout(1800)


@pytest.fixture(scope="module")
def kafka(tmp_path_factory):
    yield from serving(MortalKafka(tmp_path_factory.mktemp("kafka")))


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    yield from serving(MortalPostgres(tmp_path_factory.mktemp("postgres")))


async def test_every_kind_of_fault_loses_nothing(kafka, postgres, tmp_path):
    async with open_rig(tmp_path, kafka, postgres, seed=1) as rig:
        figures = await run(rig, 1, answers=300, faults=plan(1, len(WEIGHTS)), workers=2)
    assert figures["findings"] == {}
    assert figures["injected"] == {fault.__name__: 1 for fault in WEIGHTS}
    assert figures["sent"].keys() == {"answer", "duplicate", "conflict", "junk", "aborted"}
    assert figures["posted"] == figures["sent"]["answer"] >= 300


async def test_the_auditor_finds_what_a_broken_watermark_loses(kafka, postgres, tmp_path):
    held = set()

    async def hang(asked):
        held.add(answer_in(asked.data)[0])
        await asyncio.Event().wait()

    async def kill_after_a_commit(rig, rng):
        [worker] = rig.fleet.live
        with rig.llm.mood(hang):
            # Several, since a duplicate that comes later makes up for a loss.
            await until(lambda: len(held) >= 10)
            ends = await rig.group.ends()
            assert await until(lambda: rig.group.has_committed(ends), every_s=0.2)
            return await worker.stop(signal.SIGKILL)

    broken = {"module": "tests.faults.broken_watermark", "max_in_flight": 10_000}
    async with open_rig(tmp_path, kafka, postgres, seed=1, **broken) as rig:
        figures = await run(rig, 1, answers=30, faults=[kill_after_a_commit], workers=1)
    assert held & set(figures["findings"]["lost"])
    assert "balances_differ" in figures["findings"]
