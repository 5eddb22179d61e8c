"""Worker processes, started again when they end, as a supervisor would."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import aiohttp

from tests.faults.waiting import until
from worker.embedded.kafka import free_ports

_ROOT = Path(__file__).parents[2]
_ASSIGNED = re.compile(r'^\{.*"event": "assigned".*\}$', re.MULTILINE)
_POSTED = re.compile(r'^maxshapley_events_total\{outcome="posted"\} (\S+)$', re.MULTILINE)


class Process:
    """One `maxshapley` command. Its name is its key to the LLM."""

    def __init__(self, folder, name, arguments, variables, module="worker"):
        self.name = name
        self._log = folder / f"{name}.log"
        chosen = variables | {"llm_api_key": name}
        environment = {k: v for k, v in os.environ.items() if not k.startswith("MAXSHAPLEY_")}
        environment |= {f"MAXSHAPLEY_{k.upper()}": str(v) for k, v in chosen.items()}
        with self._log.open("wb") as log:
            self.child = subprocess.Popen(
                [sys.executable, "-m", module, *arguments],
                env=environment | {"PYTHONPATH": str(_ROOT)},
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def has_ended(self):
        return self.child.poll() is not None

    def output(self):
        return self._log.read_text(errors="replace")

    def last_words(self):
        return self.output().rstrip().rpartition("\n")[2]

    def end(self):
        self.child.kill()
        self.child.wait()


class Worker(Process):
    def __init__(self, folder, name, variables, module):
        [self._port] = free_ports(1)
        super().__init__(folder, name, ["run"], variables | {"metrics_port": self._port}, module)
        self.is_struck = False  # by a fault that is not over
        self.is_removed = False
        self.signal = None  # that we sent to end it

    def partitions(self):
        lines = _ASSIGNED.findall(self.output())
        return json.loads(lines[-1])["partitions"] if lines else []

    async def is_healthy(self):
        return await self._get("/healthz") is not None

    async def posted(self):
        """None if it does not answer."""
        if (metrics := await self._get("/metrics")) is None:
            return None
        return float(found[1]) if (found := _POSTED.search(metrics)) else 0

    async def stop(self, number):
        """Whether it ended."""
        self.signal = number
        self.child.send_signal(number)
        return await until(self.has_ended)

    async def _get(self, path):
        url, timeout = f"http://127.0.0.1:{self._port}{path}", aiohttp.ClientTimeout(10)
        try:
            async with aiohttp.request("GET", url, timeout=timeout) as response:
                return await response.text() if response.ok else None
        except (aiohttp.ClientError, TimeoutError):
            return None


class Fleet:
    def __init__(self, folder, variables, module):
        self.live = []
        self.ended = []
        self._folder = folder
        self._variables = variables
        self._module = module

    def add(self):
        name = f"worker-{len(self.live) + len(self.ended)}"
        self.live.append(Worker(self._folder, name, self._variables, self._module))
        return self.live[-1]

    async def supervise(self):
        try:
            while True:
                for worker in [worker for worker in self.live if worker.has_ended()]:
                    self.live.remove(worker)
                    self.ended.append(worker)
                    if not worker.is_removed:
                        self.add()
                await asyncio.sleep(0.1)
        finally:
            for worker in self.live:
                worker.end()
