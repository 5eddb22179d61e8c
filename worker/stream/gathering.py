"""Fewer and fuller fetches while records come fast.

A fetch, and the lookup that follows it, cost about the same for one record as for ten. Kafka can
hold a fetch until it has filled, but if that were always on, an idle worker would never rest.
"""

from aiokafka import AIOKafkaConsumer

# The least bytes that a fetch waits for, and the most milliseconds.
_GATHERING = (2**18, 10)
_AT_ONCE = (1, 500)


def gather_fetches(client: AIOKafkaConsumer, is_busy: bool) -> None:
    """From the next fetch on. aiokafka takes these settings only when a consumer is made."""
    fetcher = client._fetcher
    fetcher._fetch_min_bytes, fetcher._fetch_max_wait_ms = _GATHERING if is_busy else _AT_ONCE
