"""A judged answer that the playground's form carries, so that the server keeps nothing."""

from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Self

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, model_validator

from worker.console.forms import Form
from worker.credit.players import number_players
from worker.credit.split import split
from worker.errors import Refused
from worker.records import FULL_SUPPORT, Credited

MOST_SOURCES = 20
_SCORE: TypeAdapter[Decimal] = TypeAdapter(Annotated[Decimal, Field(ge=0, le=1)])


class Game(BaseModel, ser_json_bytes="hex", val_json_bytes="hex"):
    query: str
    answer: str
    judged: Credited
    texts: list[str] = Field(max_length=MOST_SOURCES)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        judged, sources = self.judged, self.judged.contributions
        widths = {len(part) for source in sources for part in (source.scores, source.evidence)}
        if not (
            len(sources) == len(self.texts) == len(judged.split.credits)
            and widths | {len(judged.key_points)} == {len(judged.weights)}
            and all(0 < weight < 2**48 for weight in judged.weights)
            and min(judged.policy.corroboration, default=0) > 0
            and judged.revenue >= 0
        ):
            raise ValueError("its parts do not fit together")
        return self


def read_game(form: Form) -> Game:
    try:
        return Game.model_validate_json(form.get("game", ""))
    except ValidationError:
        raise Refused("this form is damaged; judge the answer again") from None


def read_scores(form: Form, game: Game) -> list[list[int]]:
    try:
        return [
            [
                int(_SCORE.validate_python(form.get(f"score-{row}-{column}")) * FULL_SUPPORT)
                for column in range(len(game.judged.weights))
            ]
            for row in range(len(game.texts))
        ]
    except ValidationError:
        raise Refused("a score is a number from 0 to 1") from None


def replayed(game: Game, scores: list[list[int]], is_on: list[bool]) -> Credited:
    """As the ledger would split it, had the judge given these scores."""
    judged = game.judged
    scores = [own if on else [0] * len(own) for own, on in zip(scores, is_on, strict=True)]
    # Who counts as a copy depends on who plays.
    names = [source.account.name for source in judged.contributions]
    players = number_players(names, game.texts, scores)
    sources = [
        replace(source, scores=own, player=player)
        for source, own, player in zip(judged.contributions, scores, players, strict=True)
    ]
    shares = split(sources, judged.weights, judged.revenue, judged.policy)
    return replace(judged, contributions=sources, split=shares)
