"""Judging a posted answer again, with today's judge."""

from typing import Literal

from worker.attribute import attribute
from worker.credit.payees import page_of
from worker.credit.registry import Registry
from worker.errors import Refused
from worker.events.answer import AnswerEvent
from worker.judge import Judge
from worker.ledger.database import Database
from worker.ledger.judgements import Posting
from worker.ledger.reading import find_story
from worker.records import Kind
from worker.settings import Settings
from worker.settlement.books import open_books
from worker.settlement.corrections import holders, replace_judgement, require_unreversed
from worker.settlement.live_registry import LiveRegistry


async def rejudge(
    answer_id: str, reason: str, judge: Judge, settings: Settings, database: Database
) -> Literal["judged again", "already judged by this judge"]:
    """Under the policy that it was first posted with. If the judge fails, nothing changes."""
    async with database.snapshot() as connection:
        if not (story := await find_story(connection, answer_id)):
            raise Refused(f"no answer {answer_id} is posted")
        await require_unreversed(connection, answer_id)
        held_by = await holders(connection, answer_id)
    (posted, stored), old = story, story[0].credited
    if old.judge == judge.id:
        return "already judged by this judge"
    if stored is None:
        raise Refused(f"the text of answer {answer_id} has been erased")
    event = AnswerEvent.model_validate(stored)
    if event.content_hash != old.content_hash:
        raise Refused(f"the text of answer {answer_id} has changed; run `maxshapley verify`")

    # Only the scores are in question. A page stays with the provider that it was credited to.
    owners = {}
    for position, source in enumerate(event.sources):
        kind, name = held_by.get(position, old.contributions[position].account)
        if kind is Kind.PROVIDER and not source.provider and (page := page_of(source.url or "")):
            owners[page] = name

    async def registry() -> Registry:
        return (await LiveRegistry(database).current()).keeping(owners)

    credited = await attribute(event, judge, old.policy, old.occurred_at, registry)
    async with open_books(database, settings.time_zone) as books:
        await replace_judgement(books, posted.posting_id, Posting(credited, event.content), reason)
    return "judged again"
