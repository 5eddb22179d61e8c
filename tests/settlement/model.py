"""The money rules again, in exact fractions and with none of the product's code.

It keeps who holds each share now, and works every balance out from that.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from itertools import permutations

BILLION = 10**9
COIN = {"USD": 10**7, "JPY": 10**9, "KWD": 10**6}
FUNDING, OPERATOR = ("funding", ""), ("operator", "")


def shapley(scores, weights):
    """By every order of arrival. Each source has a payee of its own."""
    values = [Fraction(0)] * len(scores)
    orders = list(permutations(range(len(scores))))
    for order in orders:
        best = [Fraction(0)] * len(weights)
        for source in order:
            for point, weight in enumerate(weights):
                gain = max(Fraction(scores[source][point]) - best[point], 0)
                values[source] += gain * Fraction(weight, sum(weights) * len(orders))
                best[point] += gain
    return values


def largest_remainder(total, fractions):
    """`fractions` is a dict in the order that settles ties."""
    parts = {key: math.floor(total * fraction) for key, fraction in fractions.items()}
    by_rest = sorted(parts, key=lambda key: parts[key] - total * fractions[key])
    for key in by_rest[: total - sum(parts.values())]:
        parts[key] += 1
    return parts


@dataclass
class Share:
    holder: tuple
    page: str | None
    credits: int = 0
    amount: int = 0


@dataclass
class Answer:
    payees: list
    day: tuple  # month and day
    month: int
    revenue: int
    currency: str | None
    shares: list = None
    reversed: bool = False


class Model:
    def __init__(self):
        self.answers, self.owners, self.minimums, self.held = {}, {}, {}, set()
        self.closed = 0  # the last closed month of 2025
        self.pools = {}  # month: amount, currency, credits
        self.pool_money = defaultdict(Counter)  # by month and account
        self.booked = []  # provider, currency, amount, month, earned in, is it a payout
        self.exported = set()
        self._seen = Counter()

    def owner(self, page, day):
        host, _, path = page.partition("/")
        for place in (f"{host}/{path.partition('/')[0]}", host):
            provider, since = self.owners.get(place, (None, None))
            if provider and since <= day:
                return ("provider", provider)
        return None

    def post(self, id, payees, scores, weights, day, revenue, currency):
        if id not in self.answers:
            self.answers[id] = Answer(payees, day, max(day[0], self.closed + 1), revenue, currency)
            self._judge(self.answers[id], scores, weights, self.accounts(payees, day))
            self._book()

    def accounts(self, payees, day):
        return [
            (self.owner(p, day) or ("unclaimed", p.partition("/")[0])) if p and "/" in p
            else ("provider", p) if p else ("unidentified", "")
            for p in payees
        ]  # fmt: skip

    def accounts_again(self, answer):
        paid = {s.page: s.holder for s in answer.shares if s.holder[0] == "provider"}
        now = self.accounts(answer.payees, answer.day)
        return [paid.get(page, account) for page, account in zip(answer.payees, now, strict=True)]

    def _judge(self, answer, scores, weights, accounts):
        values = dict(sorted(zip(accounts, shapley(scores, weights), strict=True)))
        values[OPERATOR] = 1 - sum(values.values())
        credits, amounts = (largest_remainder(n, values) for n in (BILLION, answer.revenue))
        pages = dict(zip(accounts, answer.payees, strict=True))
        answer.shares = [Share(a, pages.get(a), credits[a], amounts[a]) for a in values]

    def register(self, provider, place, since, minimum):
        self.owners[place], self.minimums[provider] = (provider, since), minimum
        self._give(
            (answer, share, owner)
            for answer in self.answers.values()
            for share in answer.shares
            if share.holder[0] == "unclaimed"
            and (share.credits or share.amount)
            and (owner := self.owner(share.page, answer.day))
        )

    def reverse(self, id, provider):
        answer = self.answers[id]
        taken = [
            (answer, share, OPERATOR if provider else FUNDING)
            for share in answer.shares
            if (share.credits or share.amount) and provider in (None, share.holder[1])
        ]
        answer.reversed |= bool(taken)
        self._give(taken)

    def rejudge(self, id, scores, weights):
        answer = self.answers[id]
        before = self.credits_of(answer.month)
        self._judge(answer, scores, weights, self.accounts_again(answer))
        after = self.credits_of(answer.month)
        if pool := self.pools.get(answer.month):
            money = self.pool_money[answer.month]
            for account in before | after:
                if (gain := after[account] - before[account]) > 0:
                    money[account] += math.floor(Fraction(pool[0] * gain, pool[2]))
                elif gain:
                    money[account] -= math.floor(Fraction(money[account] * -gain, before[account]))
        self._book()

    def _give(self, gifts):
        credits = {month: self.credits_of(month) for month in self.pools}
        passed = Counter()
        for answer, share, taker in list(gifts):
            if answer.month in self.pools and share.holder[1]:
                passed[answer.month, share.holder, taker] += share.credits
            share.holder = taker
        for (month, giver, taker), given in sorted((+passed).items()):
            money = self.pool_money[month]
            part = math.floor(Fraction(money[giver] * given, credits[month][giver]))
            money[giver] -= part
            credits[month][giver] -= given
            money[taker] += part if taker[1] else 0
        self._book()

    def adjust(self, provider, amount, currency, month):
        self.booked.append((provider, currency, amount, month, 0, False))

    def credits_of(self, month):
        credits = Counter()
        for answer in self.answers.values():
            for share in answer.shares:
                if answer.month == month and share.holder[1]:
                    credits[share.holder] += share.credits
        return +credits

    def close(self, pool, currency):
        month = self.closed + 1
        credits = self.credits_of(month)
        if pool:
            total = credits.total()
            in_order = sorted(credits, key=lambda account: account[::-1])
            parts = largest_remainder(pool, {a: Fraction(credits[a], total) for a in in_order})
            self.pools[month], self.pool_money[month] = (pool, currency, total), Counter(parts)
        self._book()
        self.closed = month

    def export(self, month):
        if month in self.exported:
            return []
        self.exported.add(month)
        balance, later = Counter(), Counter()
        for provider, currency, amount, booked_in, earned_in, is_payout in self.booked:
            if booked_in <= month or is_payout:
                balance[provider, currency] += amount
            elif earned_in <= month:
                later[provider, currency] += amount
        made = []
        for (provider, currency), due in sorted(balance.items()):
            due = (due + min(later[provider, currency], 0)) // COIN[currency] * COIN[currency]
            if due >= max(1, self.minimums.get(provider, 0)) and provider not in self.held:
                made.append((provider, due, currency))
                self.pay(provider, due, currency)
        return made

    def pay(self, provider, amount, currency):
        self.booked.append((provider, currency, -amount, self.closed + 1, 0, True))

    def _earnings(self):
        earnings = Counter()
        for answer in self.answers.values():
            for share in answer.shares:
                earnings[share.holder, answer.currency, answer.month] += share.amount
        for month, money in self.pool_money.items():
            for account, amount in money.items():
                earnings[account, self.pools[month][1], month] += amount
        return earnings

    def _book(self):
        """Whatever has changed belongs to its own month, or to the first that is open."""
        now = self._earnings()
        for key in now.keys() | self._seen.keys():
            (kind, name), currency, month = key
            if kind == "provider" and (change := now[key] - self._seen[key]):
                self.booked.append(
                    (name, currency, change, max(month, self.closed + 1), month, False)
                )
        self._seen = now

    def closing_balance(self, provider, month):
        sums = Counter()
        for name, currency, amount, booked_in, _, _ in self.booked:
            sums[currency] += amount * (name == provider and booked_in <= month)
        return {currency: amount for currency, amount in sums.items() if amount}

    def balances(self):
        """Of every account but the two that money comes from and leaves by."""
        sums = Counter()
        for answer in self.answers.values():
            for share in answer.shares:
                sums[share.holder, "credits"] += share.credits
        for (account, currency, _), amount in self._earnings().items():
            sums[account, currency] += amount * (account[0] != "provider")
        for provider, currency, amount, *_ in self.booked:
            sums[("provider", provider), currency] += amount
        return {key: amount for key, amount in sums.items() if amount and key[0] != FUNDING}
