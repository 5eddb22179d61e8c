"""A CloudEvent in structured mode, turned into its binary mode: the data, and headers."""

from base64 import b64decode

from worker.errors import Park
from worker.events.headers import CE_ID, CE_SOURCE, CE_TIME
from worker.events.payload import BINARY_TYPE, ONLY_JSON, parse, parse_quoted
from worker.events.shapes.part import Part


def unwrap(fields: dict[str, object]) -> tuple[dict[str, object], dict[str, str]]:
    envelope = Part(fields)
    try:
        headers = {CE_ID: envelope["id"].text(), CE_SOURCE: envelope["source"].text()}
        headers[CE_TIME] = envelope["time"].text() if envelope["time"] else ""
        return _data(envelope), headers
    except Park as fault:
        raise Park(f"read as a CloudEvent: {fault}") from None


def _data(envelope: Part) -> dict[str, object]:
    # Passed over like other extensions, they would lose money or its month without a word.
    if misplaced := envelope["revenue"] or envelope["occurred_at"]:
        raise misplaced.fault("belongs inside data")
    data = envelope.one_of("data", "data_base64")
    if isinstance(data.value, dict):
        return data.value
    text = data.text("must be an object")
    try:
        return parse_quoted(text) if envelope["data"] else parse(b64decode(text, validate=True))
    except ValueError:
        raise data.fault("is not Base64") from None
    except Park as fault:
        is_binary = BINARY_TYPE.search(envelope["datacontenttype"].label())
        raise data.fault(ONLY_JSON if is_binary else str(fault)) from None
