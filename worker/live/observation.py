"""What the live view keeps of a result: shares and a time, and no text but providers' names."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from typing import Annotated, NamedTuple

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from worker.events.fields import EARLIEST
from worker.records import DECIMALS

# Half of the largest record that Kafka takes by default.
_RECORD_BYTES = 2**19
# With this much of providers' names, one observation still fits a record.
_NAME_CHARS = 2**16
_ROUNDING = 1e-6

_Share = Annotated[float, Field(ge=0, le=1)]


class _Source(BaseModel):
    provider: str | None
    share: _Share


class _Result(BaseModel):
    """The part of an attribution that is read. Key points never become Python strings."""

    id: str
    occurred_at: Annotated[AwareDatetime, Field(ge=EARLIEST)]
    sources: list[_Source]
    unsupported: _Share
    redistributed: _Share = 0


class Observation(NamedTuple):
    # Of the answer's id, which may say who asked.
    digest: int
    time_s: float
    unsupported: float
    shares: dict[str, float]


def observe(raw: bytes | None) -> Observation | None:
    """None for junk."""
    try:
        result = _Result.model_validate_json(raw or b"")
    except ValidationError:
        return None
    total = result.unsupported
    shares: defaultdict[str, float] = defaultdict(float)
    for source in result.sources:
        total += source.share
        if source.provider and source.share:
            shares[source.provider] += source.share
    if abs(total - 1) > _ROUNDING or sum(map(len, shares)) > _NAME_CHARS:
        return None
    return Observation(
        int.from_bytes(blake2b(result.id.encode(), digest_size=8).digest()),
        result.occurred_at.timestamp(),
        # Redistribution hides it from `unsupported`, and its drift matters all the same.
        min(1, result.unsupported + result.redistributed),
        {provider: round(share, DECIMALS) for provider, share in shares.items()},
    )


def pack(observations: list[Observation]) -> Iterator[bytes]:
    """As few records as will hold them."""
    packed = zlib.compress(json.dumps(observations).encode(), level=1)
    if len(packed) <= _RECORD_BYTES or len(observations) == 1:
        yield packed
    else:
        yield from pack(observations[::2])
        yield from pack(observations[1::2])


def unpack(packed: bytes) -> list[Observation]:
    return [Observation(*row) for row in json.loads(zlib.decompress(packed))]
