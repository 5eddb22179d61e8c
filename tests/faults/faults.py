"""The faults. Each returns true only if it is seen to have happened."""

import asyncio
import random
import signal
import time
from contextlib import asynccontextmanager, suppress

import asyncpg

from tests.faults.rig import LLM_TIMEOUT_S
from tests.faults.waiting import until
from tests.support.llm_stub import error

# A fault that has not taken hold by then is given up, and tried again.
_TAKE_HOLD_S = 30
_FIND_S = 8
_LEAST_WORKERS, _MOST_WORKERS = 2, 5


async def kill_worker(rig, rng):
    async with _busy_worker(rig, rng) as worker:
        return worker and await _ended_by(signal.SIGKILL, worker, rig) == -signal.SIGKILL


async def terminate_worker(rig, rng):
    async with _busy_worker(rig, rng) as worker:
        return worker and await _ended_by(signal.SIGTERM, worker, rig) == 0


async def freeze_worker(rig, rng):
    async with _busy_worker(rig, rng) as worker:
        member = worker and await until(lambda: _member_id(worker, rig), _FIND_S, every_s=0.3)
        if not (member and await until(lambda: rig.llm.open_requests[worker.name], _FIND_S)):
            return False

        async def is_dropped():
            members = await rig.group.members()
            return members is not None and member not in members

        worker.child.send_signal(signal.SIGSTOP)
        try:
            is_member = member in (await rig.group.members() or {})
            dropped = is_member and await until(is_dropped, _TAKE_HOLD_S, every_s=0.3)
            # Meanwhile the others post what it holds in flight.
            await asyncio.sleep(rng.uniform(0, 2) if dropped else 0)
            # One that had just halted has left the group by itself.
            return dropped and not worker.has_ended()
        finally:
            worker.child.send_signal(signal.SIGCONT)


async def add_worker(rig, rng):
    if _staff(rig) >= _MOST_WORKERS and not await remove_worker(rig, rng):
        return False
    worker = rig.fleet.add()
    await until(lambda: worker.partitions() or worker.has_ended(), every_s=0.2)
    return worker.partitions()


async def remove_worker(rig, rng):
    async with _busy_worker(rig, rng) as worker:
        if not worker:
            return False
        worker.is_removed = True
        if _staff(rig) < _LEAST_WORKERS:
            rig.fleet.add()
        return await _ended_by(signal.SIGTERM, worker, rig) == 0


async def restart_kafka(rig, rng):
    number = rng.choice([signal.SIGKILL, signal.SIGTERM])
    return await _work_in_flight(rig) and await rig.kafka.restart(number)


async def crash_postgres(rig, rng):
    return await _work_in_flight(rig) and await rig.postgres.crash()


async def cut_after_commit(rig, rng):
    with suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
        transaction = await asyncio.wait_for(rig.proxy.cut_next(), _TAKE_HOLD_S)
        async with rig.sql() as sql:
            return await sql.fetchval(f"SELECT pg_xact_status('{transaction}')") == "committed"
    return False


async def llm_hangs(rig, rng):
    waited_s = [0]

    async def hang(asked):
        try:
            await asyncio.Event().wait()
        finally:
            waited_s.append(time.monotonic() - asked.at)

    # Until a worker has timed out. One that is killed leaves sooner.
    with rig.llm.mood(hang):
        return await until(lambda: max(waited_s) > 0.9 * LLM_TIMEOUT_S, _TAKE_HOLD_S)


async def llm_limits_rate(rig, rng):
    limited = []
    wait_ms = rng.choice(["0", "300", "1500"])

    async def limit(asked):
        limited.append(asked.at)
        return error(429, {"error": {"code": "rate_limit_exceeded"}}, retry_after_ms=wait_ms)

    with rig.llm.mood(limit):
        return await until(lambda: limited and limited[-1] > limited[0] + 1, _TAKE_HOLD_S)


async def llm_out_of_quota(rig, rng):
    before = set(rig.llm.out_of_quota_for)

    def told():
        names = rig.llm.out_of_quota_for - before
        return [w for w in rig.fleet.live + rig.fleet.ended if w.name in names and not w.signal]

    with rig.llm.mood(rig.llm.out_of_quota):
        await until(told, _TAKE_HOLD_S)
    await until(lambda: all(worker.has_ended() for worker in told()), _TAKE_HOLD_S)
    return any(worker.child.returncode == 3 for worker in told())


async def llm_talks_nonsense(rig, rng):
    garbled = len(rig.llm.garbled)
    with rig.llm.mood(rig.llm.talk_nonsense):
        return await until(lambda: len(rig.llm.garbled) >= garbled + 3, _TAKE_HOLD_S)


# How often each comes, in a long run. Those that stop all work for many seconds come less often.
WEIGHTS = {
    kill_worker: 3,
    terminate_worker: 2,
    freeze_worker: 2,
    add_worker: 2,
    remove_worker: 2,
    restart_kafka: 1,
    crash_postgres: 2,
    cut_after_commit: 3,
    llm_hangs: 2,
    llm_limits_rate: 2,
    llm_out_of_quota: 1,
    llm_talks_nonsense: 2,
}


def plan(seed, count):
    """Every kind comes once before any comes twice."""
    cycle = [fault for turn in range(3) for fault, weight in WEIGHTS.items() if turn < weight]
    faults = [cycle[number % len(cycle)] for number in range(count)]
    random.Random(f"plan {seed}").shuffle(faults)
    return faults


def _staff(rig):
    return sum(not worker.is_removed for worker in rig.fleet.live)


async def _work_in_flight(rig):
    return await until(lambda: rig.llm.in_flight, _TAKE_HOLD_S)


@asynccontextmanager
async def _busy_worker(rig, rng):
    """Never an idle one: to end a worker that is stuck would hide it from the auditor."""

    def busy():
        free = [w for w in rig.fleet.live if not (w.is_struck or w.has_ended())]
        return [worker for worker in free if rig.llm.open_requests[worker.name]]

    if not (workers := await until(busy, _TAKE_HOLD_S)):
        yield None
        return
    worker = rng.choice(workers)
    worker.is_struck = True
    yield worker
    worker.is_struck = False


async def _ended_by(number, worker, rig):
    if not await worker.stop(number):
        rig.stuck.append(f"{worker.name} did not exit on {number.name}")
        worker.end()
    return worker.child.returncode


async def _member_id(worker, rig):
    """Members bear no names, so it is known by the partitions that it alone has logged."""
    members = await rig.group.members() or {}
    held = worker.partitions()
    if not held or any(w.partitions() == held for w in rig.fleet.live if w is not worker):
        return None
    return next((member for member, partitions in members.items() if partitions == held), None)
