"""Writing answers to the ledger, each exactly once."""

from zoneinfo import ZoneInfo

from worker.errors import Conflict
from worker.ledger.batcher import Batcher
from worker.ledger.database import Database, Driver
from worker.ledger.judgements import Posting, rows_of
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
_POST = "CALL post_answers($1, $2, $3, $4, $5, $6, $7, NULL)"  # of migration 0005
# A log that is run as a file holds no keys, and would pay its answers a second time.
_TWIN = (
    "id: the same text is posted already, by another route and under another id;"
    " if this is another answer, give it an id in its body"
)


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

    async def require_no_twin(self, answer_id: str, content_id: str) -> None:
        """No text may stand both under its hash and under a key. Two keys may share one.

        `post` holds to this too. Asking first saves the judging.
        """
        lookups = self._contents if answer_id == content_id else self._lookups
        if await lookups.submit(content_id):
            raise Conflict(_TWIN)

    async def post(
        self, credited: Credited, event: bytes, content_id: str | None = None
    ) -> Credited:
        """What stands under the id once this returns: `credited` itself, or an earlier answer."""
        if standing := await self._postings.submit(Posting(credited, event, content_id)):
            return standing
        raise Conflict(_TWIN)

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

    async def _post_all(self, batch: list[Posting]) -> list[Credited | None]:
        POSTING_BATCH.observe(len(batch))
        standing = await self._database.persist_directly(lambda db: post(db, batch, self._zone))
        ids = [posting.credited.answer_id for posting in batch]
        standing |= await self._read([answer_id for answer_id in ids if answer_id not in standing])
        return [standing.get(answer_id) for answer_id in ids]

    async def _read(self, ids: list[str]) -> dict[str, Credited]:
        return await self._database.persist(lambda db: find_answers(db, ids)) if ids else {}


async def post(driver: Driver, batch: list[Posting], zone: ZoneInfo) -> dict[str, Credited]:
    """Post the answers whose ids are new and that are no twins, in one statement. Returns those."""
    firsts: dict[str, Posting] = {}
    for posting in batch:
        firsts.setdefault(posting.credited.answer_id, posting)
    answers = [posting.credited for posting in firsts.values()]
    posted = await driver.fetchval(
        _POST,
        [(a.answer_id, a.content_hash, a.occurred_at, a.revenue, a.currency) for a in answers],
        [month_of(answer.occurred_at, zone) for answer in answers],
        [posting.content_id for posting in firsts.values()],
        *rows_of(firsts.values()),
    )
    return {answer_id: firsts[answer_id].credited for answer_id in posted}
