"""Judging a run by its evidence. Nothing here comes from `worker`, so no fault of it is shared."""

import json
import signal
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

_UNIT = 10**9
_HALTED = 3


def audit(evidence):
    """What each check found, for those that found anything."""
    found = {check.__name__: sorted(check(evidence)) for check in CHECKS}
    return {name: findings for name, findings in found.items() if findings}


def lost(evidence):
    """The run ends with `parked retry`, so not even nonsense excuses an answer."""
    return _answers(evidence).keys() - set(evidence.ledger.postings)


def doubled(evidence):
    return [str(name) for name, times in Counter(evidence.ledger.postings).items() if times > 1]


def invented(evidence):
    named = {*evidence.ledger.postings, *(entry.answer for entry in evidence.ledger.entries)}
    return map(str, named - _answers(evidence).keys())


def misfunded(evidence):
    """Each answer hands out one credit and its first body's revenue, whatever any run says."""
    handed_out = {}
    for entry in evidence.ledger.entries:
        if entry.account_kind != "funding":
            sums = handed_out.setdefault(entry.answer, Counter())
            sums.update({"credits": entry.credits, entry.currency: entry.amount})
    posted = set(evidence.ledger.postings)
    for name, event in _answers(evidence).items():
        due = Counter(credits=_UNIT)
        if revenue := event.get("revenue"):
            due[revenue["currency"]] = int(Decimal(revenue["amount"]) * _UNIT)
        if name in posted and handed_out.get(name) != due:
            yield name


def unbalanced(evidence):
    sums = Counter()
    for entry in evidence.ledger.entries:
        sums[entry.answer, "credits"] += entry.credits
        sums[entry.answer, entry.currency] += entry.amount
    return {str(name) for (name, _), left in sums.items() if left}


def misdated(evidence):
    """No month is closed in a run, so each answer stands in its own, however late it is posted."""
    for name, event in _answers(evidence).items():
        due = datetime.fromisoformat(event["occurred_at"]).astimezone(UTC).date().replace(day=1)
        if evidence.ledger.months.get(name, due) != due:
            yield name


def balances_differ(evidence):
    ours, theirs = _balances(evidence.ledger), _balances(evidence.undisturbed)
    for key in ours.keys() | theirs.keys():
        if ours[key] != theirs[key]:
            yield f"{key}: {ours[key]}, but {theirs[key]} undisturbed"


def entries_differ(evidence):
    """Two wrong answers can leave the right balances."""
    differing = set(evidence.ledger.entries) ^ set(evidence.undisturbed.entries)
    return {str(entry.answer) for entry in differing}


def not_parked_once(evidence):
    kinds = {"junk": "invalid", "conflict": "conflict"}
    parked = Counter(evidence.ledger.parked)
    for record in evidence.sent:
        if record.kind in kinds and parked[record.value, kinds[record.kind], None] != 1:
            yield record.id


def wrongly_parked(evidence):
    """A good answer only for three unusable replies to one request, and never for an outage."""
    bad = {record.value for record in evidence.sent if record.kind in ("junk", "conflict")}
    names = {record.value: record.id for record in evidence.sent}
    for raw, kind, _ in evidence.ledger.parked:
        if raw not in bad and not (kind == "failed" and names.get(raw) in evidence.garbled):
            yield f"{names.get(raw, raw[:40])} as {kind}"


def unpublished(evidence):
    return map(str, set(evidence.ledger.postings) - {result["id"] for result in evidence.results})


def mispublished(evidence):
    """Every copy on the results topic says what the ledger says."""
    paid = {name: Counter() for name in evidence.ledger.postings}
    for entry in evidence.ledger.entries:
        if entry.account and entry.answer in paid:
            paid[entry.answer][entry.account] += entry.credits
    for result in evidence.results:
        name, credits = result["id"], [round(s["share"] * _UNIT) for s in result["sources"]]
        told = Counter()
        for source, credit in zip(result["sources"], credits, strict=True):
            if source["provider"]:
                told[source["provider"]] += credit
        if told != paid.get(name) or credits != evidence.ledger.source_credits.get(name, []):
            yield name


def stuck(evidence):
    running = [f"{exit.worker} did not exit" for exit in evidence.exits if exit.code is None]
    return evidence.stuck + running


def died(evidence):
    """A supervisor starts a worker again, which would hide one that ends with no cause."""
    for exit in evidence.exits:
        as_told = (exit.signal, exit.code) in [(signal.SIGKILL, -9), (signal.SIGTERM, 0)]
        # SIGTERM may meet a worker that has halted already, and no longer handles it.
        halted = exit.code == _HALTED or (exit.signal, exit.code) == (signal.SIGTERM, -15)
        with_cause = halted and (
            (exit.met_no_quota and "out of quota" in exit.last_words)
            or (exit.met_nonsense and "in a row failed" in exit.last_words)
            # Another process can take the port that the harness chose.
            or "cannot serve metrics" in exit.last_words
        )
        if not (exit.code is None or as_told or with_cause):
            yield f"{exit.worker} with {exit.code}: {exit.last_words}"


CHECKS = [
    lost,
    doubled,
    invented,
    misfunded,
    unbalanced,
    misdated,
    balances_differ,
    entries_differ,
    not_parked_once,
    wrongly_parked,
    unpublished,
    mispublished,
    stuck,
    died,
]


def _answers(evidence):
    return {r.id: json.loads(r.value) for r in evidence.sent if r.kind == "answer"}


def _balances(ledger):
    sums = Counter()
    for entry in ledger.entries:
        sums[entry.account_kind, entry.account, "credits"] += entry.credits
        sums[entry.account_kind, entry.account, entry.currency] += entry.amount
    return sums
