"""The Kafka cluster: its clients, our topics on it, and the workers' offsets."""

from worker.stream.cluster.clients import (
    RECORD_OVERHEAD_BYTES,
    STOP_TIMEOUT_S,
    client_options,
    sorted_errors,
    stop,
)
from worker.stream.cluster.topics import ensure_topics

__all__ = [
    "RECORD_OVERHEAD_BYTES",
    "STOP_TIMEOUT_S",
    "client_options",
    "ensure_topics",
    "sorted_errors",
    "stop",
]
