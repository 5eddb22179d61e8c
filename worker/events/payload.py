"""An event's bytes to a JSON object, out of Confluent's frame if they have one."""

import json
import re
from decimal import Decimal

from worker.errors import Park

ONLY_JSON = "Avro and Protobuf are not read; send JSON, plain or from a JSON Schema serializer"
BINARY_TYPE = re.compile("avro|protobuf", re.IGNORECASE)
# By the first byte: 0 is followed by a schema's number, and 1 by its GUID.
_FRAME_BYTES = {b"\0": 5, b"\1": 17}
_OPENS_JSON = re.compile(rb"(?:\xef\xbb\xbf)?\s*[\[{]")
_JSON = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)


def frame_bytes(raw: bytes) -> int:
    """How long the frame is that these bytes begin with; 0 without one."""
    size = _FRAME_BYTES.get(raw[:1], 0)
    # A line of UTF-16 begins with a zero too.
    return 0 if size and raw.startswith(b"\0{\0") else size


def parse(raw: bytes, has_schema: bool = False) -> dict[str, object]:
    if not raw:
        raise Park("the event is empty")
    start = frame_bytes(raw)
    if (start or has_schema) and not _OPENS_JSON.match(raw, start):
        sign = "a Confluent frame" if start else "a header that names a schema"
        raise Park(f"the event has {sign}, and is not JSON. {ONLY_JSON}")
    try:
        fields = _JSON.decode(raw[start:].decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise Park(f"not UTF-8 at byte {start + error.start}; save or send it as UTF-8") from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise Park(f"not valid JSON: {cause} at character {error.pos + 1}") from None
    except (RecursionError, ValueError, ArithmeticError):
        raise Park("the JSON is nested too deeply or holds too long a number") from None
    if isinstance(fields, list):
        raise Park(
            "an event is one JSON object; an array belongs in a .json file, or at /v1/events"
        )
    if not isinstance(fields, dict):
        raise Park("an event is one JSON object")
    return fields


def parse_quoted(text: str) -> dict[str, object]:
    """JSON that stands in a string of other JSON."""
    return parse(text.encode(errors="replace"))
