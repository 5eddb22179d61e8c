"""All that a run consists of: a new ledger and new topics, the proxy, the LLM and the workers."""

import asyncio
import uuid
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import asyncpg
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from tests.faults.fleet import Fleet, Process
from tests.faults.group import PARTITIONS, Group
from tests.faults.llm import MoodyLlm
from tests.faults.proxy import ANNOUNCE_POSTINGS, Proxy
from tests.faults.waiting import until

LLM_TIMEOUT_S = 3
_COMMAND_TIMEOUT_S = 1800


class Rig:
    def __init__(self, folder, kafka, postgres, llm, proxy, module, changes):
        self.folder, self.kafka, self.postgres = folder, kafka, postgres
        self.llm, self.proxy = llm, proxy
        self.name = f"faults_{uuid.uuid4().hex}"
        self.topic, self.results_topic = f"{self.name}-answers", f"{self.name}-results"
        self.undisturbed = f"{self.name}_undisturbed"
        self.kafka_address = kafka.address()
        self.group = Group(self.kafka_address, self.name, self.topic)
        self.stuck = []
        self.on_topics = {
            "kafka_bootstrap_servers": self.kafka_address,
            "kafka_topic": self.topic,
            "kafka_results_topic": self.results_topic,
            "kafka_group": self.name,
        }
        self._judged = {"home": folder / "home", "llm_base_url": llm.url, "llm_model": "stub"}
        through_proxy = f"postgresql://maxshapley@127.0.0.1:{proxy.port}/{self.name}"
        # Short waits, so that many faults fit in a run, and little room, so that workers pause.
        working = {
            "database_url": f"{through_proxy}?sslmode=disable",
            "kafka_session_timeout_s": 3,
            "llm_timeout_s": LLM_TIMEOUT_S,
            "drain_s": 2,
            "stuck_after_s": 15,
            "max_in_flight": 96,
        }
        self.fleet = Fleet(folder, self._judged | self.on_topics | working | changes, module)

    def note(self, text):
        """With the time as the workers log it, so that a finding can be traced."""
        with (self.folder / "timeline.log").open("a") as timeline:
            print(datetime.now(UTC).isoformat(), text, file=timeline)

    @asynccontextmanager
    async def sql(self, database=None):
        # Through the socket, since to ask for the address would start a server that is down.
        folder = self.postgres.socket.rpartition("/")[0]
        options = {"host": folder, "port": 5432, "user": "maxshapley"}
        connection = await asyncpg.connect(**options, database=database or self.name)
        try:
            yield connection
        finally:
            connection.terminate()

    async def command(self, database, *arguments, **variables):
        """The process, once it has ended."""
        variables |= self._judged | {"database_url": self.postgres.url(database)}
        process = Process(self.folder, arguments[0], arguments, variables)
        try:
            await until(process.has_ended, _COMMAND_TIMEOUT_S)
        finally:
            process.end()
        self.note(f"{arguments[0]} ended with {process.child.returncode}")
        return process

    async def create_ledgers(self):
        async with self.sql("postgres") as sql:
            await sql.execute(f"CREATE DATABASE {self.undisturbed}")
            migration = await self.command(self.undisturbed, "migrate")
            assert migration.child.returncode == 0, migration.output()
            await sql.execute(f"CREATE DATABASE {self.name} TEMPLATE {self.undisturbed}")
        async with self.sql() as sql:
            await sql.execute(ANNOUNCE_POSTINGS)

    async def create_topics(self):
        admin = AIOKafkaAdminClient(bootstrap_servers=self.kafka_address)
        try:
            await admin.start()
            names = (self.topic, self.results_topic)
            await admin.create_topics([NewTopic(name, PARTITIONS, 1) for name in names])
        finally:
            await admin.close()


@asynccontextmanager
async def open_rig(folder, kafka, postgres, seed, module="worker", **changes):
    """`module` is the workers' entry point, and `changes` are to their settings."""
    with MoodyLlm(seed) as llm:
        async with Proxy(postgres) as proxy:
            rig = Rig(folder, kafka, postgres, llm, proxy, module, changes)
            await asyncio.gather(rig.create_ledgers(), rig.create_topics())
            supervisor = asyncio.create_task(rig.fleet.supervise())
            try:
                yield rig
            finally:
                supervisor.cancel()
                await asyncio.wait([supervisor])
