"""What the measurements run on: real PostgreSQL and Kafka, and workers as processes."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import asyncpg
import orjson
import psutil
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import GroupCoordinatorNotAvailableError

from benchmarks.llm_server import llm_server
from worker.embedded.kafka import Kafka
from worker.embedded.postgres import Postgres
from worker.settings import PREFIX, Settings
from worker.storage import open_database
from worker.stream.cluster import ensure_topics

_ROOT = Path(__file__).parent.parent
WORKER = ("worker", "run")
_LEDGER = "benchmark"
_PATIENCE_S = 300
# The default of 256 would hold a worker to 183 answers a second, at 200 ms a request.
_REQUESTS_IN_FLIGHT = 1024


@dataclass(frozen=True)
class Rig:
    """`variables` are settings by field name."""

    variables: dict[str, Any]

    @property
    def settings(self) -> Settings:
        return Settings(_env_file=None, **self.variables)

    def changed(self, **changes: object) -> Self:
        return replace(self, variables=self.variables | changes)

    async def fresh(self) -> Self:
        """With an empty ledger and empty topics. The ledger before it goes, with its vacuuming."""
        name = f"bench_{uuid.uuid4().hex}"
        await self.query(f"DROP DATABASE IF EXISTS {_LEDGER} WITH (FORCE)")
        await self.query(f"CREATE DATABASE {_LEDGER}")
        url, _, options = self.variables["database_url"].partition("?")
        rig = self.changed(
            database_url=f"{url.rpartition('/')[0]}/{_LEDGER}?{options}",
            kafka_topic=f"{name}.answers",
            kafka_results_topic=f"{name}.results",
            kafka_group=name,
        )
        async with open_database(rig.settings, migrate=True):
            await ensure_topics(rig.settings)
        return rig

    async def query(self, sql: str) -> Any:
        connection = await asyncpg.connect(self.variables["database_url"])
        try:
            return await connection.fetchval(sql)
        finally:
            await connection.close()

    async def posted(self) -> int:
        return int(await self.query("SELECT count(*) FROM answers"))

    async def until_posted(self, count: int, *processes: psutil.Popen) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while await self.posted() < count:
            if time.monotonic() > deadline or any(p.poll() is not None for p in processes):
                raise RuntimeError(f"{count} answers were never posted")
            await asyncio.sleep(0.25)

    def producer(self, **options: object) -> AIOKafkaProducer:
        return AIOKafkaProducer(
            bootstrap_servers=self.variables["kafka_bootstrap_servers"], **options
        )

    async def fill(self, events: Iterable[dict[str, Any]]) -> None:
        async with self.producer(compression_type="lz4", max_batch_size=2**18) as producer:
            for event in events:
                key = event["id"].encode()
                await producer.send(self.variables["kafka_topic"], orjson.dumps(event), key)

    async def until_members(self, count: int) -> None:
        admin = AIOKafkaAdminClient(bootstrap_servers=self.variables["kafka_bootstrap_servers"])
        await admin.start()
        try:
            async with asyncio.timeout(_PATIENCE_S):
                while await self._members(admin) != count:  # noqa: ASYNC110
                    await asyncio.sleep(0.25)
        finally:
            await admin.close()

    async def _members(self, admin: AIOKafkaAdminClient) -> int:
        with suppress(GroupCoordinatorNotAvailableError):  # a new broker, before its first group
            [reply] = await admin.describe_consumer_groups([self.variables["kafka_group"]])
            _, _, state, _, _, members, *_ = reply.groups[0]
            return len(members) if state == "Stable" else 0
        return 0

    @contextmanager
    def running(self, *command: object) -> Iterator[psutil.Popen]:
        """`command` is a module and its arguments."""
        process = psutil.Popen(**self._options(command), stdout=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    async def output(self, *command: object) -> bytes:
        return await asyncio.to_thread(subprocess.check_output, **self._options(command))

    def _options(self, command: tuple[object, ...]) -> dict[str, Any]:
        own = {PREFIX + name.upper(): str(value) for name, value in self.variables.items()}
        return {
            "args": [sys.executable, "-m", *map(str, command)],
            "env": os.environ | own | {"PYTHONPATH": str(_ROOT)},
            "cwd": self.variables["home"],
        }


@asynccontextmanager
async def open_rig() -> AsyncIterator[Rig]:
    forget_outside_settings()
    with tempfile.TemporaryDirectory() as home:
        async with (
            Postgres(Path(home, "postgres")) as postgres,
            Kafka(Path(home, "kafka")) as kafka,
            llm_server() as llm_url,
        ):
            yield Rig(
                {
                    "home": home,
                    "database_url": postgres.address(),
                    "kafka_bootstrap_servers": kafka.address(),
                    "llm_base_url": llm_url,
                    "llm_model": "stub",
                    "llm_max_concurrency": _REQUESTS_IN_FLIGHT,
                    "log_level": "error",
                }
            )


def forget_outside_settings() -> None:
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        del os.environ[name]


def cpu_s(process: psutil.Process) -> float:
    """With its children's, such as the one that seals."""
    return float(sum(sum(own.cpu_times()[:2]) for own in (process, *process.children())))
