"""The attribution: what `attribute` prints and the results topic carries."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from worker.records import FULL_SUPPORT, UNIT, Credited, JudgeId, Policy, Span, Usage


class KeyPoint(BaseModel):
    text: str
    weight: float = Field(description="The weights of an answer sum to 1.")


class SourceShare(BaseModel):
    id: str
    provider: str | None = Field(description="Null when the source is unidentified.")
    player: int = Field(description="Sources with the same number are one player.")
    support: list[float] = Field(description="From 0 to 1, for each key point.")
    evidence: list[Span | None] = Field(
        description="For each key point, where the passage that earned the score starts and ends"
        " in the source's text, in Unicode code points."
    )
    share: float


class Attribution(BaseModel):
    """Who is credited for one answer. The shares and `unsupported` sum to 1."""

    id: str
    occurred_at: datetime
    key_points: list[KeyPoint]
    sources: list[SourceShare] = Field(description="In the event's order.")
    unsupported: float
    redistributed: float = Field(description="What no source supports, yet is in the shares.")
    policy: Policy
    judge: JudgeId
    usage: Usage

    @classmethod
    def of(cls, credited: Credited) -> Self:
        total_weight = sum(credited.weights)
        kept = UNIT - sum(credited.split.credits)
        # From plain values in one call, which takes half the time of a model for each part.
        fields = {
            "id": credited.answer_id,
            "occurred_at": credited.occurred_at,
            "key_points": [
                {"text": text, "weight": weight / total_weight}
                for text, weight in zip(credited.key_points, credited.weights, strict=True)
            ],
            "sources": [
                {
                    "id": source.source_id,
                    "provider": source.account.name or None,
                    "player": source.player,
                    "support": [score / FULL_SUPPORT for score in source.scores],
                    "evidence": source.evidence,
                    "share": credit / UNIT,
                }
                for source, credit in zip(
                    credited.contributions, credited.split.credits, strict=True
                )
            ],
            "unsupported": kept / UNIT,
            "redistributed": (credited.split.unsupported - kept) / UNIT,
            "policy": credited.policy,
            "judge": credited.judge,
            "usage": credited.usage,
        }
        return cls.model_validate(fields)

    def shares_only(self) -> Self:
        """Without all that grows with the number of key points."""
        sources = [s.model_copy(update={"support": [], "evidence": []}) for s in self.sources]
        return self.model_copy(update={"key_points": [], "sources": sources})
