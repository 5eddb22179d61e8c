"""Settlement as a test drives it: answers with given scores, and a transaction for each act."""

import json
from datetime import UTC, datetime
from decimal import Decimal

from worker.attribute import attribute
from worker.audit import verify
from worker.closing import close_month
from worker.events.answer import AnswerEvent
from worker.ledger.balances import balances
from worker.ledger.judgements import Posting
from worker.ledger.posting import post
from worker.ledger.schema import fix_time_zone
from worker.months import read_month
from worker.proof.checking import check_statement
from worker.proof.signing import private_key
from worker.records import FULL_SUPPORT, Account, JudgeId, Judgement, Kind, decimal_text, units_of
from worker.rejudging import rejudge
from worker.settlement import closing, corrections, payouts
from worker.settlement.books import open_books
from worker.settlement.evidence import Evidence
from worker.settlement.importing import import_providers
from worker.settlement.live_registry import LiveRegistry
from worker.settlement.money import money_text
from worker.settlement.rendering import render
from worker.settlement.statements import statement

SECRET = "a private question"


class GivenScores:
    def __init__(self, scores, weights=None, version="1"):
        self.id = JudgeId("given", version)
        self._scores = [[int(Decimal(str(s)) * FULL_SUPPORT) for s in own] for own in scores]
        self._weights = weights or [1] * len(scores[0])

    async def judge(self, _):
        evidence = [[(0, 1) if score else None for score in own] for own in self._scores]
        return Judgement([SECRET] * len(self._weights), self._weights, self._scores, evidence)


def event_of(id, payees, revenue="1 USD", at="2026-01-15T12:00:00Z"):
    """A payee with a slash is a URL, None is unidentified, and any other is a provider."""
    sources = [
        {"text": str(n) * 20} | ({"url": f"https://{p}"} if "/" in (p or "") else {"provider": p})
        for n, p in enumerate(payees)
    ]
    money = revenue and dict(zip(["amount", "currency"], revenue.split(), strict=True))
    fields = {"id": id, "query": SECRET, "answer": SECRET, "occurred_at": at, "revenue": money}
    return AnswerEvent.model_validate(fields | {"sources": sources})


class Office:
    def __init__(self, settings, database, folder):
        self.settings, self.database, self._folder = settings, database, folder
        self._registry = LiveRegistry(database)

    async def act(self, function, *arguments, **options):
        async with open_books(self.database, self.settings.time_zone, **options) as books:
            return await function(books, *arguments)

    async def judged(self, id, *payees, scores=None, weights=None, **fields):
        """Unless scores are given, each source alone supports a key point of its own."""
        event = event_of(id, payees, **fields)
        alone = [
            [int(row == column) for column in range(len(payees))] for row in range(len(payees))
        ]
        judge, now = GivenScores(scores or alone, weights), datetime.now(UTC)
        credited = await attribute(event, judge, self.settings.policy, now, self._registry.current)
        return Posting(credited, event.content)

    async def post(self, *postings):
        zone = self.settings.time_zone
        await self.database.persist(lambda db: fix_time_zone(db, zone))
        await self.database.persist_directly(lambda db: post(db, list(postings), zone))

    async def answer(self, *arguments, **options):
        await self.post(await self.judged(*arguments, **options))

    async def register(self, *rows, header="provider,name,match,valid_from,valid_to", **options):
        file = self._folder / "providers.csv"
        file.write_text("\n".join([header, *rows]))
        return await self.act(import_providers, file, **options)

    async def close(self, month, pool=None, **options):
        if pool:
            amount, currency = pool.split()
            await self.act(closing.set_pool, read_month(month), units_of(amount), currency)
        return await close_month(self.settings, self.database, read_month(month), **options)

    async def reverse(self, id, provider=None):
        return await self.act(corrections.reverse, [id], "fraud by a rival", provider)

    async def adjust(self, provider, amount, currency="USD"):
        return await self.act(corrections.adjust, provider, units_of(amount), currency, "agreed")

    async def rejudge(self, id, scores, weights=None, version="2"):
        judge = GivenScores(scores, weights, version)
        return await rejudge(id, "a better judge", judge, self.settings, self.database)

    async def payouts(self, month):
        await self.act(payouts.make_payouts, read_month(month))
        async with self.database.snapshot() as connection:
            return await payouts.payouts_of(connection, read_month(month))

    async def paid_out(self, month):
        made = await self.payouts(month)
        return [f"{p.provider.id} {money_text(p.amount, p.currency)} {p.currency}" for p in made]

    async def balances(self):
        async with self.database.snapshot() as connection:
            return await balances(connection)

    async def money(self, currency="USD"):
        """Of providers and held domains."""
        return {
            account.name: decimal_text(balance.amounts[currency])
            for account, balance in (await self.balances()).items()
            if account.name and currency in balance.amounts
        }

    async def printed(self, month, name, form="json", kind=None):
        async with self.database.snapshot() as connection:
            whole = await statement(connection, read_month(month), name, kind == Kind.UNCLAIMED)
        return render(whole, form)

    async def statement(self, month, name, kind=None):
        return json.loads(await self.printed(month, name, kind=kind))

    async def evidence(self, month, name, kind=Kind.PROVIDER):
        async with self.database.snapshot() as connection:
            lines = (await Evidence.of(connection, read_month(month))).lines(Account(kind, name))
            return [line async for line in lines]

    @property
    def public_key(self):
        return private_key(self.settings.signing_key).public_key().public_bytes_raw()

    async def checked(self, month, name, kind=Kind.PROVIDER):
        """The statement, once it has passed a publisher's check."""
        raw = await self.printed(month, name, kind=kind)
        return check_statement(raw, await self.evidence(month, name, kind), self.public_key)[0]

    async def faults(self):
        return (await verify(self.database)).faults
