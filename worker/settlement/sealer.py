"""A worker's sealing, in a child process.

On the worker's own event loop it would hold up answers, and under full load, where each round
trip waits for all other tasks, it would never catch up.

The child takes a line with the database's URL, seals, and gives a line with the fault, if any.
"""

import asyncio
import json
import os
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress

import uvloop

from worker.collector import spare_the_collector
from worker.errors import Halt, Park
from worker.ledger.database import Database
from worker.settlement.sealing import is_all_sealed, seal
from worker.telemetry import configure_logs, trace_of

# What is committed by then stays. The next round looks for the database anew.
_ROUND_S = 120
# Answers come first, yet on a busy core this leaves it the tenth that it needs.
_NICENESS = 10


class Sealer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._child: Process | None = None

    async def start(self) -> Process:
        """Else it starts when it is first needed, and the fork stalls a worker that is busy."""
        if not self._child:
            # In a group of its own, so that Ctrl-C is the worker's alone. Not in a session of its
            # own, to which Linux would give an equal share of a core, however nice it is.
            self._child = await asyncio.create_subprocess_exec(
                sys.executable, "-Pm", __name__, stdin=PIPE, stdout=PIPE, preexec_fn=os.setpgrp
            )
            os.setpriority(os.PRIO_PROCESS, self._child.pid, os.nice(0) + _NICENESS)
        return self._child

    async def seal(self) -> None:
        """Everything that was committed before this call. Raises Halt."""
        if await self._database.persist(is_all_sealed):
            return
        child = await self.start()
        assert child.stdin
        assert child.stdout
        url = await asyncio.to_thread(self._database.locate)
        with suppress(RuntimeError):  # it has ended, which the empty reply tells
            child.stdin.write(f"{json.dumps(url)}\n".encode())
        if not (reply := await child.stdout.readline()):
            await self.close()
            raise Halt("the sealing process ended; another will take its place")
        if fault := json.loads(reply):
            raise Halt(fault)

    async def close(self) -> None:
        if child := self._child:
            self._child = None
            with suppress(ProcessLookupError):
                child.kill()  # its transaction rolls back
            await child.wait()


async def _seal_at(url: str) -> str | None:
    database = Database(lambda: url)
    try:
        await asyncio.wait_for(seal(database), _ROUND_S)
    except TimeoutError:
        return f"sealing did not catch up in {_ROUND_S} s, and will go on"
    except Exception as error:
        return str(error) if isinstance(error, Halt | Park) else trace_of(error)
    finally:
        await database.close()
    return None


async def _serve() -> None:
    """Until the input ends, as it does at once if the worker is killed."""

    async def reply(url: str) -> None:
        fault = await _seal_at(url)
        with suppress(BrokenPipeError):  # the worker has just been killed
            print(json.dumps(fault), flush=True)

    async with asyncio.TaskGroup() as replies:
        while line := await asyncio.to_thread(sys.stdin.readline):
            replies.create_task(reply(json.loads(line)))
        os._exit(0)


if __name__ == "__main__":
    configure_logs("error")  # the worker tells of outages
    spare_the_collector()
    uvloop.run(_serve())
