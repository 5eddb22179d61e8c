"""The Faust agent that counts results, and the table that lets the counts outlive it."""

import time
import uuid

import faust

from worker.live.metrics import RESULTS
from worker.live.observation import Observation, observe, pack, unpack
from worker.live.windows import Windows
from worker.settings import Settings
from worker.stream.cluster.topics import changelog_name

_BATCH = 500
_BATCH_WAIT_S = 0.5


class View:
    """The table holds batches of observations, and `windows` their sums by provider.

    Sums and seen ids in separate rows could be torn apart by a crash. A batch is one record, and
    reading it twice changes nothing. Faust's own windows never expire a row that was recovered.
    """

    def __init__(self, app: faust.App, settings: Settings) -> None:
        self.windows = Windows(settings.live_window_s, settings.live_baseline_windows)
        self.heard_at = time.monotonic()
        self._table = app.Table(
            "windows",
            key_type=bytes,
            value_type=bytes,
            changelog_topic=app.topic(
                changelog_name(settings), partitions=1, internal=True, acks=False, allow_empty=True
            ),
            on_changelog_event=self._recover,
        )
        app.agent(app.topic(settings.kafka_results_topic), name="count")(self._count)

    def drop_expired(self) -> None:
        for key in [k for k in self._table if self.windows.has_expired(float(k.split()[0]))]:
            del self._table[key]

    async def _count(self, results: faust.StreamT[bytes]) -> None:
        # No await within a batch: Faust acknowledges one that is cancelled half way.
        async for batch in results.take(_BATCH, within=_BATCH_WAIT_S):
            self.heard_at, now_s = time.monotonic(), time.time()
            counted = []
            for observation in map(observe, batch):
                outcome = self.windows.add(observation, now_s) if observation else "junk"
                RESULTS.labels(outcome).inc()
                if observation and outcome == "counted":
                    counted.append(observation)
            if counted:
                self._store(counted)

    def _store(self, observations: list[Observation]) -> None:
        newest_s = max(observation.time_s for observation in observations)
        for packed in pack(observations):
            self._table[f"{newest_s} {uuid.uuid4().hex}".encode()] = packed

    async def _recover(self, event: faust.EventT[bytes]) -> None:
        self.heard_at = time.monotonic()
        if packed := event.message.value:
            for observation in unpack(packed):
                # It was on time once, whatever this machine's clock says.
                self.windows.add(observation, observation.time_s)
