"""What a transport says beside an event's bytes, cut down to what bears on the event's meaning."""

from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

from worker.events.fields import UNPRINTABLE
from worker.events.payload import BINARY_TYPE

# Parked events are stored with these names.
CE_ID, CE_SOURCE, CE_TIME = "ce_id", "ce_source", "ce_time"
CE_REVENUE = "ce_revenue"  # kept only to be refused: to pass it over would lose money
IDEMPOTENCY_KEY = "idempotency-key"
KEY = "key"
ID_FROM_CONTENT = ("id-from", "content")
HAS_SCHEMA = ("schema", "named")

_CLOUD_EVENT = (CE_ID, CE_SOURCE, CE_TIME, CE_REVENUE)
_OVER_HTTP = {name.replace("_", "-"): name for name in _CLOUD_EVENT}


def headers_of(
    raw: Iterable[tuple[str | bytes, bytes | None]], key: bytes | None = None
) -> tuple[tuple[str, str], ...]:
    """`Delivery.headers`, from a Kafka record's headers and key or an HTTP request's headers."""
    kept = {KEY: _as_text(key)} if key else {}
    for spelt, value in raw:
        name = (spelt if isinstance(spelt, str) else spelt.decode("latin-1")).lower()
        if not value:
            continue
        if name in _CLOUD_EVENT:
            kept[name] = _as_text(value)
        elif name in _OVER_HTTP:
            # Only the HTTP binding quotes and percent-encodes.
            kept[_OVER_HTTP[name]] = _as_text(unquote_to_bytes(value.strip(b'"')))
        elif name == IDEMPOTENCY_KEY:
            kept[name] = _as_text(value.strip(b'"'))
        elif name == ID_FROM_CONTENT[0] and _as_text(value) == ID_FROM_CONTENT[1]:
            kept.update([ID_FROM_CONTENT])
        elif name == "__value_schema_id" or (
            name == "content-type" and BINARY_TYPE.search(_as_text(value))
        ):
            kept.update([HAS_SCHEMA])
    return tuple(sorted(kept.items()))


def _as_text(value: bytes) -> str:
    # Replacing the bad bytes would make two binary keys one id.
    text = value.decode(errors="surrogateescape")
    return f"0x{value.hex()}" if UNPRINTABLE.search(text) else text
