"""Judging a pasted answer, and splitting it again under other scores. Nothing is posted."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from fastapi import APIRouter, Request, Response
from pydantic_core import from_json, to_json

from worker.console.faults import sentence
from worker.console.forms import Form, read_form
from worker.console.game import MOST_SOURCES, Game, read_game, read_scores, replayed
from worker.console.sheet import Sheet
from worker.console.visits import Name, Operator, Visit, no_such
from worker.console.working import workings
from worker.errors import Halt, Park, Refused
from worker.events.decode import decode
from worker.ledger.reading import find_story
from worker.records import Delivery, Kind

router = APIRouter()

_FORM_BYTES = 2**22
_EXAMPLE = Path(__file__).parent / "example.json"


@dataclass(slots=True)
class Draft:
    """What is typed into the form."""

    query: str
    answer: str
    sources: list[tuple[str, str]]  # a URL or a provider's name, and a text

    @classmethod
    def of(cls, form: Form) -> Self:
        sources = list(zip(form.getlist("origin"), form.getlist("text"), strict=False))
        return cls(form.get("query", ""), form.get("answer", ""), sources[:MOST_SOURCES])

    def delivery(self) -> Delivery:
        sources = [
            {"text": text, "url" if "://" in origin else "provider": origin.strip() or None}
            for origin, text in self.sources
            if origin.strip() or text.strip()
        ]
        event = {"id": "playground", "query": self.query, "answer": self.answer, "sources": sources}
        return Delivery(to_json(event), "playground", datetime.now(UTC))


@router.get("/playground")
async def playground(visit: Operator, answer: Name = "") -> Response:
    """With the example, or with a posted answer as it was judged."""
    if not answer:
        return _page(visit, Draft(**from_json(_EXAMPLE.read_bytes())))
    async with visit.services.database.snapshot() as connection:
        story = await find_story(connection, answer)
    if story is None:
        raise no_such("answer")
    judged, event = story[0].credited, story[1]
    if event is None or len(judged.contributions) > MOST_SOURCES:
        raise Refused(f"this answer's text is erased, or it has over {MOST_SOURCES} sources")
    texts = [source["text"] for source in event["sources"]]
    return _played(
        visit, Game(query=event["query"], answer=event["answer"], judged=judged, texts=texts)
    )


@router.post("/playground")
async def judge(request: Request, visit: Operator) -> Response:
    form = await read_form(request, _FORM_BYTES)
    draft = Draft.of(form)
    if "add" in form:
        draft.sources.append(("", ""))
        return _page(visit, draft)
    try:
        event = decode(draft.delivery(), visit.services.settings.limits)
        judged = await visit.services.preview(event)
    except (Park, Halt) as fault:
        # On the form's own page, so that what was pasted is not lost.
        return _page(visit, draft, 422 if isinstance(fault, Park) else 503, sentence(fault))
    texts = [source.text for source in event.sources]
    return _played(visit, Game(query=event.query, answer=event.answer, judged=judged, texts=texts))


@router.post("/playground/split")
async def split_again(request: Request, visit: Operator) -> Response:
    form = await read_form(request, _FORM_BYTES)
    game = read_game(form)
    is_on = [f"on-{row}" in form for row in range(len(game.texts))]
    return _played(visit, game, read_scores(form, game), is_on)


def _page(visit: Visit, draft: Draft, status: int = 200, fault: str = "") -> Response:
    return visit.page("playground", status, draft=draft, fault=fault, most_sources=MOST_SOURCES)


def _played(
    visit: Visit, game: Game, scores: list[list[int]] | None = None, is_on: list[bool] | None = None
) -> Response:
    sources = game.judged.contributions
    scores, is_on = scores or [s.scores for s in sources], is_on or [True] * len(sources)
    sheet = Sheet.tried(replayed(game, scores, is_on), game.texts)
    # A named provider is paid whatever its URL, so the name must be kept.
    origins = [s.account.name if s.account.kind is Kind.PROVIDER else s.url or "" for s in sources]
    return visit.page(
        "played",
        game=game,
        scores=scores,
        is_on=is_on,
        sheet=sheet,
        workings=workings(sheet),
        draft=Draft(game.query, game.answer, list(zip(origins, game.texts, strict=True))),
        most_sources=MOST_SOURCES,
    )
