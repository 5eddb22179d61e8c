"""One answer's scores and shares as a page lays them out, whether posted or only tried."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from worker.queries.answers import ShownAnswer
from worker.records import FULL_SUPPORT, UNIT, Credited, Policy


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    provider: str  # "" if unidentified
    url: str | None
    player: int
    scores: list[int]
    passages: list[str | None]
    credits: int
    amount: int

    @property
    def label(self) -> str:
        return self.provider or f"Unidentified source {self.id}"


@dataclass(frozen=True)
class Sheet:
    points: list[str | None]  # None where the reader may not see the text
    weights: list[int]  # in credits
    rows: list[Row]
    revenue: int
    currency: str | None
    policy: Policy
    redistributed: int

    @cached_property
    def players(self) -> dict[int, list[str]]:
        """The names in each. There are several where providers have copies of one text."""
        names: dict[int, dict[str, None]] = defaultdict(dict)
        for row in self.rows:
            names[row.player][row.label] = None
        return {player: list(own) for player, own in names.items()}

    @classmethod
    def posted(cls, answer: ShownAnswer) -> Self:
        # A score or a share has nine decimals at most, so rounding gives the stored integer back.
        rows = [
            Row(
                source.id,
                source.provider or "",
                source.url,
                source.player,
                [round(support * FULL_SUPPORT) for support in source.support],
                source.passages,
                round(source.share * UNIT),
                source.amount,
            )
            for source in answer.sources
        ]
        return cls(
            [point.text for point in answer.key_points],
            [round(point.weight * UNIT) for point in answer.key_points],
            rows,
            answer.revenue.amount if answer.revenue else 0,
            answer.revenue.currency if answer.revenue else None,
            answer.policy,
            round(answer.redistributed * UNIT),
        )

    @classmethod
    def tried(cls, credited: Credited, texts: list[str]) -> Self:
        shares = credited.split
        rows = [
            Row(
                source.source_id,
                source.account.name,
                source.url,
                source.player,
                source.scores,
                [span and text[slice(*span)] for span in source.evidence],
                credits,
                amount,
            )
            for source, text, credits, amount in zip(
                credited.contributions, texts, shares.credits, shares.amounts, strict=True
            )
        ]
        return cls(
            list(credited.key_points),
            [UNIT * weight // sum(credited.weights) for weight in credited.weights],
            rows,
            credited.revenue,
            credited.currency,
            credited.policy,
            shares.unsupported - (UNIT - sum(shares.credits)),
        )
