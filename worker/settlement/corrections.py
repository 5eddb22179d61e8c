"""Reversing, adjusting and judging again. Each is a new posting that names what it corrects."""

from collections import Counter
from datetime import UTC, date, datetime

from sqlalchemy import exists, select, text
from sqlalchemy.ext.asyncio import AsyncConnection

from worker.errors import Refused
from worker.ledger import tables
from worker.ledger.balances import Balance
from worker.ledger.database import driver_of
from worker.ledger.journal import Draft, transfer, write
from worker.ledger.judgements import Posting, add_judgement
from worker.ledger.reading import standing_posting
from worker.months import month_of, month_text
from worker.records import FUNDING, OPERATOR, UNEARNED, UNIT, Account, Act, Kind
from worker.settlement.books import Books, checked_reason
from worker.settlement.providers import require_known
from worker.settlement.shares import Judged, Passed, Share, carry_pool_money, moving

_JUDGED = text("""
    SELECT postings.id, answer_id, coalesce(earned_in, month), currency, revenue
    FROM postings JOIN answers ON answers.id = answer_id WHERE postings.id = :id
""")
_HOLDERS = text("""
    SELECT position, taker_kind, taker FROM moves WHERE judged = :id ORDER BY posting_id
""")


async def reverse(
    books: Books, answer_ids: list[str], reason: str, provider: str | None = None
) -> dict[str, Balance]:
    """What was taken back from each answer. One that has nothing left to take is left out.

    A whole answer goes back to where it came from. One provider's part goes to the operator.
    """
    reason = checked_reason(reason)
    taken = {}
    for answer_id in dict.fromkeys(answer_ids):
        judged, shares, payees = await _standing(books.connection, answer_id)
        if provider is None:
            moves = [(share, FUNDING) for share in shares if share.holder != FUNDING]
        elif provider in payees:
            moves = [(share, OPERATOR) for share in shares if share.holder.name == provider]
        else:
            raise Refused(f"{provider} has no part in answer {answer_id}")
        if moves:
            passed = Passed()
            draft = moving(books, Act.REVERSAL, judged, moves, reason, passed)
            [reversal] = await write(books.connection, [draft])
            credits = sum(share.credits for share, _ in moves)
            amount = sum(share.amount for share, _ in moves)
            taken[answer_id] = Balance(
                credits, {judged.currency: amount} if judged.currency else {}
            )
            for entry in await carry_pool_money(books, passed, reason, reversal):
                if entry.account == FUNDING:
                    taken[answer_id].add(Balance(0, {str(entry.currency): entry.amount}))
    return taken


async def adjust(
    books: Books, provider: str, amount: int, currency: str, reason: str, month: date | None = None
) -> date:
    """Returns the month that it was posted to: by default, the next to be closed."""
    if not amount:
        raise Refused("an adjustment of zero changes nothing")
    if month and month < books.first_open:
        raise Refused(f"{month_text(month)} is closed")
    if month and month > month_of(datetime.now(UTC), books.zone):
        raise Refused(f"{month_text(month)} has not begun")
    await require_known(books.connection, provider)
    month = month or await books.next_to_close()
    entries = transfer(FUNDING, Account(Kind.PROVIDER, provider), amount, currency)
    draft = Draft(Act.ADJUSTMENT, month, month, entries, reason=checked_reason(reason))
    await write(books.connection, [draft])
    return month


async def require_unreversed(connection: AsyncConnection, answer_id: str) -> None:
    postings = tables.postings.c
    reversal = exists().where(postings.answer_id == answer_id, postings.kind == Act.REVERSAL)
    if await connection.scalar(select(reversal)):
        raise Refused(f"answer {answer_id} has been reversed, and a new judgement would undo that")


async def holders(connection: AsyncConnection, answer_id: str) -> dict[int, Account]:
    """Who holds each source's share now, by its position. A share of nothing is left out."""
    _, shares, _ = await _standing(connection, answer_id)
    return {share.position: share.holder for share in shares}


async def replace_judgement(books: Books, replaced: int, posting: Posting, reason: str) -> None:
    """Take back all that the posting `replaced` gave, and post the new scores in its place."""
    credited, reason = posting.credited, checked_reason(reason)
    await require_unreversed(books.connection, credited.answer_id)
    judged, shares, _ = await _standing(books.connection, credited.answer_id)
    if judged.posting_id != replaced:
        raise Refused(f"answer {credited.answer_id} was judged again meanwhile")
    if not await books.connection.scalar(
        select(exists().where(tables.answer_texts.c.posting_id == replaced))
    ):
        raise Refused(f"the text of answer {credited.answer_id} was erased meanwhile")

    moves = [(share, FUNDING) for share in shares]
    retraction = moving(books, Act.RETRACTION, judged, moves, reason, Passed())
    month, earned_in = retraction.month, judged.earned_in
    new = Draft(Act.REJUDGEMENT, month, earned_in, (), (), judged.answer_id, replaced, reason)
    retracted, posting_id = await write(books.connection, [retraction, new])
    await add_judgement(await driver_of(books.connection), posting_id, posting)

    gains: Counter[Account] = Counter()
    for source, credits in zip(credited.contributions, credited.split.credits, strict=True):
        gains[source.account] += credits
    for share in shares:
        gains[share.holder] -= share.credits
    passed = Passed()
    for account, gain in gains.items():
        giver, taker = (FUNDING, account) if gain > 0 else (account, FUNDING)
        passed[earned_in, giver, taker] = abs(gain)
    await carry_pool_money(books, passed, reason, retracted)


async def _standing(
    connection: AsyncConnection, answer_id: str
) -> tuple[Judged, list[Share], set[str]]:
    """The judgement in force, who holds each of its shares now, and all who ever held one."""
    if (posting_id := await standing_posting(connection, answer_id)) is None:
        raise Refused(f"no answer {answer_id} is posted")
    *judged, revenue = (await connection.execute(_JUDGED, {"id": posting_id})).one()
    sources = select(tables.source_credits).where(tables.source_credits.c.posting_id == posting_id)
    shares = {
        row.position: Share(
            row.position, Account(Kind(row.account_kind), row.account), row.credits, int(row.amount)
        )
        for row in await connection.execute(sources)
    }
    credits = UNIT - sum(share.credits for share in shares.values())
    amount = int(revenue) - sum(share.amount for share in shares.values())
    shares[UNEARNED] = Share(UNEARNED, OPERATOR, credits, amount)
    payees = {share.holder.name for share in shares.values()}
    for position, kind, name in await connection.execute(_HOLDERS, {"id": posting_id}):
        shares[position] = shares[position]._replace(holder=Account(Kind(kind), name))
        payees.add(name)
    return Judged(*judged), [s for s in shares.values() if s.credits or s.amount], payees - {""}
