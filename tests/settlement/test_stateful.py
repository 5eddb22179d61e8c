"""Random acts against real PostgreSQL. After each, the model must agree on every balance."""

import random
from collections import Counter
from datetime import date

import pytest

from tests.settlement.model import Model
from worker.errors import Refused
from worker.records import Kind, decimal_text, units_of
from worker.settlement import corrections, payouts
from worker.settlement.providers import set_hold
from worker.settlement.sealing import seal
from worker.settlement.statements import signed_summaries

PROVIDERS = ["acme", "birch", "cedar"]
PAGES = ["hive.org/a/1", "hive.org/b/1", "moss.org/a/1", "reed.org/b/1"]
OWNERS = {"hive.org/a": "acme", "hive.org": "dune", "moss.org": "birch", "reed.org/b": "elm"}
SCORES = ["0", "0", "1", "0.5", "0.3333", "0.0001", "0.77"]
CURRENCIES = ["USD", "USD", "JPY", "KWD"]


class Run:
    def __init__(self, office, seed):
        self.office, self.model, self.draw = office, Model(), random.Random(seed)
        self.sent, self.pending, self.statements = [], [], {}
        self.done = Counter()

    def scores(self, count):
        weights = [self.draw.randint(1, 7) for _ in range(self.draw.randint(1, 3))]
        return [self.draw.choices(SCORES, k=len(weights)) for _ in range(count)], weights

    def has_distinct_payees(self, chosen, day):
        accounts = self.model.accounts(chosen, day)
        return len(set(accounts)) == len(accounts)

    def some_answer(self):
        return self.draw.choice(sorted(self.model.answers))

    async def answer(self):
        draw, id = self.draw, f"a{len(self.sent)}"
        day = (min(max(self.model.closed + draw.randint(-1, 2), 1), 12), draw.randint(1, 28))
        chosen = draw.sample([*PROVIDERS, *PAGES, None], draw.randint(1, 4))
        if not self.has_distinct_payees(chosen, day):
            return await self.answer()
        scores, weights = self.scores(len(chosen))
        amount, currency = draw.choice([0, 7, draw.randrange(10**11)]), draw.choice(CURRENCIES)
        posting = await self.office.judged(
            id,
            *chosen,
            scores=scores,
            weights=weights,
            revenue=f"{decimal_text(amount)} {currency}" if amount else None,
            at=f"2025-{day[0]:02}-{day[1]:02}T12:00:00Z",
        )
        self.sent.append(posting)
        await self.office.post(posting)
        self.model.post(id, chosen, scores, weights, day, amount, currency)
        return "late" if day[0] <= self.model.closed else "answer"

    async def duplicate(self):
        await self.office.post(*self.draw.choices(self.sent, k=3))
        return "duplicate"

    async def claim(self):
        place, provider = self.draw.choice(sorted(OWNERS.items()))
        since = (self.draw.randint(1, self.model.closed + 2), self.draw.randint(1, 28))
        minimum = self.draw.choice([0, 20])
        row = f"{provider},{provider},{place},{date(2025, *since)},{minimum}"
        imported = await self.office.register(
            row, header="provider,name,match,valid_from,minimum_payout"
        )
        self.model.register(provider, place, since, minimum * 10**9)
        return imported.claimed and "claim"

    async def reversal(self):
        id = self.some_answer()
        holders = [s.holder[1] for s in self.model.answers[id].shares if s.holder[1] and s.credits]
        provider = self.draw.choice([None, *holders])
        self.model.reverse(id, provider)
        return await self.office.reverse(id, provider) and "reversal"

    async def rejudgement(self):
        id = self.some_answer()
        answer = self.model.answers[id]
        scores, weights = self.scores(len(answer.payees))
        version = str(self.done.total() + 2)
        if answer.reversed:
            with pytest.raises(Refused, match="has been reversed"):
                await self.office.rejudge(id, scores, weights, version)
        elif len(set(self.model.accounts_again(answer))) == len(answer.payees):
            await self.office.rejudge(id, scores, weights, version)
            self.model.rejudge(id, scores, weights)
            return "rejudgement"
        return None

    async def adjustment(self):
        provider, month = self.draw.choice(PROVIDERS), self.model.closed + self.draw.randint(1, 2)
        amount = self.draw.randint(-(10**11), 10**11)
        await self.office.act(
            corrections.adjust, provider, amount, "USD", "why", date(2025, month, 1)
        )
        self.model.adjust(provider, amount, "USD", month)
        return "adjustment"

    async def hold(self):
        provider = self.draw.choice(PROVIDERS)
        self.model.held ^= {provider}
        await self.office.act(set_hold, provider, "why" if provider in self.model.held else None)
        return "hold"

    async def close(self):
        if (month := self.model.closed + 1) > 9:
            return None
        pool = self.draw.choice([0, 1, 1, 1]) * self.draw.randrange(10**12)
        pool, currency = pool * bool(self.model.credits_of(month)), self.draw.choice(CURRENCIES)
        await self.office.close(f"2025-{month:02}", f"{decimal_text(pool)} {currency}")
        self.model.close(pool, currency)
        async with self.office.database.snapshot() as connection:
            accounts = await signed_summaries(connection, date(2025, month, 1))
        for kind, name in accounts:
            signed = await self.office.checked(f"2025-{month:02}", name, kind)
            self.statements[f"2025-{month:02}", name, kind] = signed
            closing = {row["currency"]: units_of(row["closing"]) for row in signed["balances"]}
            if kind is Kind.PROVIDER:
                expected = self.model.closing_balance(name, month)
                assert {c: amount for c, amount in closing.items() if amount} == expected
        return "close"

    async def export(self):
        if not self.model.closed:
            return None
        month = self.draw.choice([self.model.closed, self.draw.randint(1, self.model.closed)])
        is_first = month not in self.model.exported
        expected, made = self.model.export(month), await self.office.payouts(f"2025-{month:02}")
        if is_first:
            assert [(p.provider.id, p.amount, p.currency) for p in made] == expected
            self.pending += made
        return expected and "payout"

    async def outcome(self):
        if not self.pending:
            return None
        payout = self.pending.pop(self.draw.randrange(len(self.pending)))
        if self.draw.random() < 0.5:
            return await self.office.act(payouts.mark_paid, [payout]) and "paid"
        self.model.pay(payout.provider.id, -payout.amount, payout.currency)
        return await self.office.act(payouts.mark_failed, [payout], "no such account") and "failed"

    async def sealing(self):
        return await seal(self.office.database) and "seal"

    async def compare(self):
        found = {}
        for (kind, name), balance in (await self.office.balances()).items():
            if kind not in (Kind.FUNDING, Kind.PAYOUT):
                for unit, amount in {"credits": balance.credits, **balance.amounts}.items():
                    found |= {((kind, name), unit): amount} if amount else {}
        assert found == self.model.balances()


@pytest.mark.parametrize("seed", range(3))
async def test_the_ledger_agrees_with_the_model(office, seed):
    run = Run(office, seed)
    await office.register(*(f"{name},{name}," for name in PROVIDERS))
    acts = [run.answer] * 8 + [
        run.claim,
        run.reversal,
        run.rejudgement,
        run.export,
        run.outcome,
    ] * 2
    acts += [run.duplicate, run.adjustment, run.hold, run.close, run.sealing]
    for act in [run.answer, *run.draw.choices(acts, k=160)]:
        run.done[await act() or None] += 1
        await run.compare()

    assert {"late", "duplicate", "claim", "reversal", "rejudgement", "close", "payout"} <= set(
        run.done
    )
    for (month, name, kind), signed in run.statements.items():
        assert await office.statement(month, name, kind) == signed
    assert await office.faults() == []
