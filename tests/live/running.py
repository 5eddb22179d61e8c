"""A `live` process, seen through its metrics, and a way to feed it."""

import httpx
from aiokafka import AIOKafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from tests.support.events import as_bytes, eventually
from worker.embedded.kafka import free_ports


class Live:
    def __init__(self, maxshapley, **changes):
        self._client = httpx.Client(trust_env=False, headers={"connection": "close"}, timeout=60)
        [self.port] = free_ports(1)
        self.process = maxshapley.start("live", metrics_port=self.port, **changes)

    def get(self, path):
        return self._client.get(f"http://127.0.0.1:{self.port}{path}")

    def metrics(self):
        """By name and label values, such as `share acme`."""
        assert self.process.poll() is None, self.process.output.read_text()
        try:
            families = text_string_to_metric_families(self.get("/metrics").text)
        except httpx.ConnectError:
            return {}
        return {
            " ".join([s.name.removeprefix("maxshapley_live_"), *s.labels.values()]).strip(): s.value
            for family in families
            for s in family.samples
        }

    async def shows(self, wanted):
        await eventually(lambda: wanted.items() <= self.metrics().items())


async def put(settings, topic, items):
    async with AIOKafkaProducer(bootstrap_servers=settings.kafka_bootstrap_servers) as producer:
        for item in items:
            if isinstance(item, dict):
                await producer.send(topic, as_bytes(item), item["id"].encode())
            else:
                await producer.send(topic, item, b"\xff")
