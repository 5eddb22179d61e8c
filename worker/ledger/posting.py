"""Writing answers to the ledger, each exactly once."""

from collections.abc import Iterator
from typing import NamedTuple
from zoneinfo import ZoneInfo

from pydantic_core import to_json
from sqlalchemy import Table

from worker.ledger import tables
from worker.ledger.batcher import Batcher
from worker.ledger.database import Database, Driver
from worker.ledger.entries import entries_of
from worker.ledger.journal import Row, entry_rows, insert_rows
from worker.ledger.reading import find_answers
from worker.months import month_of
from worker.records import Credited
from worker.retry import until_done
from worker.telemetry import POSTING_BATCH

_POSTED = "SELECT id FROM answers WHERE id = ANY($1)"
_NAMED_OTHERWISE = """
    SELECT id FROM unnest($1::text[]) AS id
    WHERE EXISTS (SELECT FROM content_ids WHERE content_id = id)
"""
_OPEN_MONTHS = "SELECT month, open_month(month) FROM unnest($1::date[]) AS month"
# The primary key of `answers` decides who posts an id. Ids are taken in sorted order, so two
# workers with the same ids wait for each other and do not deadlock.
_CLAIM = """
    WITH claimed AS (
        INSERT INTO answers SELECT * FROM unnest($1::answers[]) ORDER BY id
        ON CONFLICT DO NOTHING
        RETURNING id
    )
    INSERT INTO postings (kind, answer_id, month)
    SELECT 'answer', id, month FROM unnest($2::text[], $3::date[]) AS dated (id, month)
    WHERE (id IN (SELECT id FROM claimed)) IS TRUE  -- as a hashed subplan, never a nested loop
    RETURNING answer_id, id,
        EXISTS (SELECT FROM parked WHERE parked.answer_id = postings.answer_id AND erased OFFSET 0)
"""


class Posting(NamedTuple):
    credited: Credited
    event: bytes  # the bytes that `credited.content_hash` is the hash of
    content_id: str | None = None


class Poster:
    """Looks answers up and posts them, in batches, for many tasks at once."""

    def __init__(self, database: Database, zone: ZoneInfo) -> None:
        self._database = database
        self._zone = zone
        self._lookups = Batcher(self._find_all)
        self._contents = Batcher(self._find_contents)
        self._postings = Batcher(self._post_all)

    async def find(self, answer_id: str) -> Credited | None:
        return await self._lookups.submit(answer_id)

    async def has_twin(self, answer_id: str, content_id: str) -> bool:
        """Whether it would stand both under its hash and under a key. Two keys may share it."""
        if answer_id == content_id:
            return await self._contents.submit(content_id)
        return await self.find(content_id) is not None

    async def post(
        self, credited: Credited, event: bytes, content_id: str | None = None
    ) -> Credited:
        """What stands under the id once this returns: `credited` itself, or an earlier answer."""
        return await self._postings.submit(Posting(credited, event, content_id))

    async def close(self) -> None:
        await self._lookups.close()
        await self._contents.close()
        await self._postings.close()

    async def _find_contents(self, ids: list[str]) -> list[bool]:
        rows = await until_done("database", lambda: self._database.fetch(_NAMED_OTHERWISE, ids))
        found = {row[0] for row in rows}
        return [content_id in found for content_id in ids]

    async def _find_all(self, ids: list[str]) -> list[Credited | None]:
        # Nearly every id is new, and this tells so from one index.
        rows = await until_done("database", lambda: self._database.fetch(_POSTED, ids))
        known = [row[0] for row in rows]
        found = await self._read(known)
        return [found.get(answer_id) for answer_id in ids]

    async def _post_all(self, batch: list[Posting]) -> list[Credited]:
        POSTING_BATCH.observe(len(batch))
        standing = await self._database.persist_directly(lambda db: post(db, batch, self._zone))
        ids = [posting.credited.answer_id for posting in batch]
        standing |= await self._read([answer_id for answer_id in ids if answer_id not in standing])
        return [standing[answer_id] for answer_id in ids]

    async def _read(self, ids: list[str]) -> dict[str, Credited]:
        return await self._database.persist(lambda db: find_answers(db, ids)) if ids else {}


async def post(driver: Driver, batch: list[Posting], zone: ZoneInfo) -> dict[str, Credited]:
    """Post the answers whose ids are new, and return those."""
    firsts: dict[str, Posting] = {}
    for posting in batch:
        firsts.setdefault(posting.credited.answer_id, posting)
    claimed = await _claim(driver, [posting.credited for posting in firsts.values()], zone)
    await insert_rows(
        driver,
        # Text that was erased while its event was parked must not come back with a redelivery.
        [(number, rows_of(firsts[id_], not erased)) for id_, (number, erased) in claimed.items()],
    )
    return {answer_id: firsts[answer_id].credited for answer_id in claimed}


async def _claim(
    driver: Driver, answers: list[Credited], zone: ZoneInfo
) -> dict[str, tuple[int, bool]]:
    """For each id that was new: its posting, and whether its text has been erased."""
    months = [month_of(answer.occurred_at, zone) for answer in answers]
    # A statement of its own: to wait for a closing inside the insert would hold up its seal.
    open_months = dict(await driver.fetch(_OPEN_MONTHS, sorted(set(months))))
    claimed = await driver.fetch(
        _CLAIM,
        [(a.answer_id, a.content_hash, a.occurred_at, a.revenue, a.currency) for a in answers],
        [answer.answer_id for answer in answers],
        [open_months[month] for month in months],
    )
    return {answer_id: (number, erased) for answer_id, number, erased in claimed}


def rows_of(posting: Posting, with_text: bool = True) -> Iterator[tuple[Table, Row]]:
    credited, split = posting.credited, posting.credited.split
    judge, policy, usage = credited.judge, credited.policy, credited.usage
    judged = (judge.name, judge.version, policy.unsupported, policy.corroboration, credited.weights)
    spent = (usage.requests, usage.input_tokens, usage.output_tokens)
    yield tables.attributions, (*judged, split.unsupported, *spent)
    if posting.content_id not in (None, credited.answer_id):
        yield tables.content_ids, (posting.content_id,)
    if with_text:
        texts = (to_json(credited.key_points), posting.event)
        yield tables.answer_texts, (*texts, credited.occurred_at)
    for position, source in enumerate(credited.contributions):
        named = (position, source.source_id, source.url, source.digest, *source.account)
        bounds = [bound for span in source.evidence for bound in span or (0, 0)]
        earned = (split.credits[position], split.amounts[position])
        yield tables.source_credits, (*named, source.player, source.scores, bounds, *earned)
    yield from entry_rows(entries_of(credited))
