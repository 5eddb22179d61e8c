"""Answer events that also say which sources deserve the credit."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from worker.errors import Park
from worker.events.answer import AnswerEvent
from worker.events.decode import Limits, decode, describe
from worker.events.fields import Label, SourceId
from worker.events.payload import parse
from worker.records import Delivery


class _Labels(BaseModel):
    relevant: list[SourceId] = Field(min_length=1)
    gold_share: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None = None
    planted: SourceId | None = None
    trick: Label | None = None


@dataclass(frozen=True, slots=True)
class Labelled:
    """Sources are named by their position in the event."""

    event: AnswerEvent
    relevant: frozenset[int]
    gold_shares: list[float] | None
    planted: int | None
    trick: str | None


def decode_labelled(delivery: Delivery, limits: Limits) -> Labelled:
    """Raises Park, naming the field and the cause."""
    event = decode(delivery, limits)
    try:
        labels = _Labels.model_validate(parse(delivery.raw))
    except ValidationError as error:
        raise Park(describe(error)) from None
    positions = {source.id: at for at, source in enumerate(event.sources)}
    if len(positions) < len(event.sources):
        raise Park("sources: two have the same id, so labels cannot tell them apart")
    gold = labels.gold_share
    planted = [] if labels.planted is None else [labels.planted]
    for field, ids in (("relevant", labels.relevant), ("gold_share", gold), ("planted", planted)):
        if not positions.keys() >= set(ids or ()):
            raise Park(f"{field}: names a source that the event does not have")
    if gold is not None and not any(gold.values()):
        raise Park("gold_share: gives no source anything")
    return Labelled(
        event=event,
        relevant=frozenset(positions[name] for name in labels.relevant),
        gold_shares=[gold.get(str(source.id), 0.0) for source in event.sources] if gold else None,
        planted=positions[planted[0]] if planted else None,
        trick=labels.trick,
    )
