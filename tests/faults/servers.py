"""A Kafka and a PostgreSQL of the harness's own, since it ends them again and again."""

import asyncio
import os
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import psutil

from tests.faults.waiting import until
from worker.embedded.kafka import Kafka
from worker.embedded.locks import is_held
from worker.embedded.postgres import Postgres


class MortalKafka(Kafka):
    def properties(self):
        return super().properties() | {
            "group.min.session.timeout.ms": 1000,
            # After a kill, the node may register again only once its old session is over.
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 3000,
        }

    async def restart(self, number):
        """Whether another process serves now."""
        pid = self.pid
        os.kill(pid, number)
        await _revive(self)
        return self.pid != pid


class MortalPostgres(Postgres):
    def prepare(self):
        launch = super().prepare()
        query = parse_qs(urlsplit(launch.address).query)
        # Each start has a new one, and `address()` would itself start a server that is down.
        self.socket = f"{query['host'][0]}/.s.PGSQL.{query['port'][0]}"
        return launch

    def url(self, database):
        return self.address().replace("/postgres?", f"/{database}?")

    async def crash(self):
        """Whether it had to recover from its write-ahead log."""
        postmaster = psutil.Process(self.pid)
        for process in [postmaster, *postmaster.children()]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        await _revive(self)
        return "automatic recovery in progress" in (self.folder / "log").read_text()


async def _revive(server):
    await until(lambda: not is_held(server.folder / "alive"))
    await asyncio.to_thread(server.address)
