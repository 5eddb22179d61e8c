"""Logs and metrics. Neither holds users' text or a key."""

import logging
import sys
import traceback

import structlog
from prometheus_client import Counter, Gauge, Histogram

log: structlog.stdlib.BoundLogger = structlog.get_logger("maxshapley")

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)

EVENTS = Counter("maxshapley_events", "Events finished.", ["outcome"])
EVENT_SECONDS = Histogram(
    "maxshapley_event_seconds", "From taking an event to finishing it.", buckets=_SECONDS
)
IN_FLIGHT = Gauge("maxshapley_in_flight", "Events taken and not yet finished.")
OLDEST_SECONDS = Gauge("maxshapley_oldest_in_flight_seconds", "Age of the oldest event in flight.")
LAG = Gauge("maxshapley_lag", "Records not yet finished in this worker's partitions.")
PARKED = Gauge("maxshapley_parked", "Events that wait for an operator, in the whole ledger.")
RETRIES = Counter("maxshapley_retries", "Passing faults that were retried.", ["part"])
LLM_REQUESTS = Counter("maxshapley_llm_requests", "Requests sent to the LLM.")
LLM_TOKENS = Counter("maxshapley_llm_tokens", "Tokens, as the LLM counts them.", ["direction"])
SEALED_AT = Gauge("maxshapley_sealed_at_seconds", "When this process last saw all sealed.")
POSTING_BATCH = Histogram(
    "maxshapley_posting_batch", "Answers in a transaction.", buckets=(1, 4, 16, 64, 256)
)


def configure_logs(level: str) -> None:
    """JSON lines on standard error; readable lines when that is a terminal."""
    stamps: list[structlog.typing.Processor] = [
        structlog.stdlib.add_log_level,
        structlog.stdlib.add_logger_name,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[
            structlog.stdlib.filter_by_level,
            *stamps,
            structlog.stdlib.ProcessorFormatter.wrap_for_formatter,
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
        wrapper_class=structlog.stdlib.BoundLogger,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=stamps,
            processors=[
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                _trace_without_message,
                structlog.dev.ConsoleRenderer()
                if sys.stderr.isatty()
                else structlog.processors.JSONRenderer(),
            ],
        )
    )
    # Libraries stay at WARNING whatever our level: their debug lines quote whole messages.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("maxshapley").setLevel(level.upper())
    # aiokafka logs every failed connection, ten times a second. We report an outage once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)


def trace_of(error: BaseException) -> str:
    """An error's type and where it arose. Its message is left out: that may quote an event."""
    frames = traceback.extract_tb(error.__traceback__)
    return " < ".join([type(error).__name__, *(f"{f.filename}:{f.lineno}" for f in frames[::-1])])


def _trace_without_message(
    _logger: object, _method: str, fields: structlog.typing.EventDict
) -> structlog.typing.EventDict:
    if (exc_info := fields.pop("exc_info", None)) and exc_info[1]:
        fields["error"] = trace_of(exc_info[1])
    return fields
