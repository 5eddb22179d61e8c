"""Sealing in the worker's child process."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE
from contextlib import suppress

import psutil
import pytest

from tests.support.books import count
from tests.support.events import as_bytes, event, eventually
from worker.errors import Halt
from worker.settlement.sealer import Sealer


@pytest.fixture
async def sealer(database):
    yield (opened := Sealer(database))
    await opened.close()


def sealers(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("worker.settlement.sealer" in child.cmdline())
    return found


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_a_child_starts_only_when_needed_and_one_that_dies_is_replaced(office, sealer, sql):
    await sealer.seal()
    assert sealers() == []
    await office.answer("1", "acme")
    await sealer.seal()
    assert await count(sql, "seals") == 1

    [child] = sealers()
    child.kill()
    await eventually(lambda: not is_running(child))
    await office.answer("2", "acme")
    with pytest.raises(Halt, match="the sealing process ended"):
        await sealer.seal()
    await sealer.seal()
    assert await count(sql, "seals") == 2
    await sealer.close()
    assert sealers() == []
    assert await office.faults() == []


async def test_the_child_is_out_of_reach_of_ctrl_c_and_yields_to_the_worker(sealer):
    child = await sealer.start()
    assert os.getpgid(child.pid) == child.pid
    assert os.getsid(child.pid) == os.getsid(0)
    assert psutil.Process(child.pid).nice() > os.nice(0)


async def test_a_child_that_cannot_reply_ends_quietly(office, database, sql):
    await office.answer("1", "acme")
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "worker.settlement.sealer", stdin=PIPE, stdout=PIPE, stderr=PIPE
    )
    child._transport.get_pipe_transport(1).close()
    child.stdin.write(f"{json.dumps(database.locate())}\n".encode())
    await eventually(lambda: count(sql, "seals"))
    await asyncio.sleep(0.5)
    child.stdin.close()
    assert (await child.stderr.read(), await child.wait()) == (b"", 0)


async def test_the_childs_fault_reaches_the_worker(office, sealer, sql):
    await office.answer("1", "acme")
    await sql.execute("ALTER TABLE day_sums RENAME TO gone")
    with pytest.raises(Halt, match='relation "day_sums" does not exist'):
        await sealer.seal()
    assert await count(sql, "seals") == 0


async def test_a_running_worker_seals_and_its_child_ends_with_it(maxshapley, sql):
    worker = maxshapley.start("run", "--file", "-")
    worker.stdin.write(as_bytes(event()) + b"\n{junk\n")
    worker.stdin.flush()
    await eventually(lambda: count(sql, "seals"))
    [child] = sealers(worker.pid)
    worker.kill()
    await eventually(lambda: not is_running(child))
