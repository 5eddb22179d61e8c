"""Each of the auditor's checks can fail."""

import json
import signal
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest

from tests.faults.auditor import CHECKS, audit
from tests.faults.evidence import Entry, Evidence, Exit, Ledger, Parked
from tests.faults.traffic import Record

UNIT = 10**9
REVENUE = {"amount": "0.000000004", "currency": "USD"}
PAID = json.dumps({"id": "a", "occurred_at": "2025-11-30T23:30:00Z", "revenue": REVENUE}).encode()
FREE = json.dumps({"id": "b", "occurred_at": "2025-11-30T23:30:00-08:00"}).encode()
NOVEMBER, DECEMBER = date(2025, 11, 1), date(2025, 12, 1)


def ledger():
    entries = [
        Entry("a", "funding", "", "USD", -UNIT, -4),
        Entry("a", "provider", "acme", "USD", UNIT, 4),
        Entry("b", "funding", "", None, -UNIT, 0),
        Entry("b", "provider", "birch", None, UNIT, 0),
    ]
    parked = [
        Parked(b"{oops", "invalid", None),
        Parked(b"rival", "conflict", None),
        Parked(FREE, "failed", "retried"),
    ]
    months = {"a": NOVEMBER, "b": DECEMBER}
    return Ledger(["a", "b"], months, entries, {"a": [UNIT], "b": [UNIT]}, parked)


def result(name, provider, share=1.0):
    return {"id": name, "sources": [{"provider": provider, "share": share}]}


def ended(code, sent=None, words="", no_quota=False, nonsense=False):
    return Exit("worker-0", code, sent, words, no_quota, nonsense)


@pytest.fixture
def evidence():
    sent = [
        Record("aborted", "never", b"aborted"),
        Record("answer", "a", PAID),
        Record("duplicate", "a", PAID),
        Record("conflict", "a", b"rival"),
        Record("junk", "junk", b"{oops"),
        Record("answer", "b", FREE),
    ]
    exits = [
        ended(-9, signal.SIGKILL),
        ended(0, signal.SIGTERM),
        ended(3, words="out of quota", no_quota=True),
        ended(3, words="more than 10 events in a row failed", nonsense=True),
    ]
    results = [result("a", "acme"), result("a", "acme"), result("b", "birch")]
    return Evidence(sent, {"b"}, ledger(), ledger(), results, exits, [])


def change(rows, position, **fields):
    rows[position] = rows[position]._replace(**fields)


def swap_payees(evidence):
    change(evidence.ledger.entries, 1, account="birch")
    change(evidence.ledger.entries, 3, account="acme")


def overpay_in_both(evidence):
    for books in (evidence.ledger, evidence.undisturbed):
        change(books.entries, 1, amount=5)


SPOILERS = [
    ("lost", lambda e: e.ledger.postings.remove("b")),
    ("doubled", lambda e: e.ledger.postings.append("a")),
    ("invented", lambda e: e.ledger.postings.append("never")),
    ("invented", lambda e: e.ledger.entries.append(Entry(None, "provider", "x", None, 1, 0))),
    ("misfunded", overpay_in_both),
    ("misfunded", lambda e: change(e.ledger.entries, 3, credits=UNIT - 1)),
    ("unbalanced", lambda e: change(e.ledger.entries, 0, amount=-3)),
    ("misdated", lambda e: e.ledger.months.update(b=NOVEMBER)),
    ("balances_differ", lambda e: change(e.ledger.entries, 1, currency="EUR")),
    ("balances_differ", lambda e: change(e.ledger.entries, 3, account="acme")),
    ("entries_differ", swap_payees),
    ("not_parked_once", lambda e: e.ledger.parked.pop(0)),
    ("not_parked_once", lambda e: e.ledger.parked.append(e.ledger.parked[1])),
    ("not_parked_once", lambda e: change(e.ledger.parked, 1, resolution="retried")),
    ("wrongly_parked", lambda e: e.garbled.clear()),
    ("wrongly_parked", lambda e: change(e.ledger.parked, 2, kind="conflict")),
    ("wrongly_parked", lambda e: e.ledger.parked.append(Parked(b"aborted", "invalid", None))),
    ("unpublished", lambda e: e.results.pop()),
    ("mispublished", lambda e: e.results.append(result("a", "acme", 0.999999999))),
    ("mispublished", lambda e: e.results.append(result("a", "birch"))),
    ("mispublished", lambda e: e.results.append(result("a", None))),
    ("mispublished", lambda e: e.results.append({"id": "never", "sources": []})),
    ("stuck", lambda e: e.stuck.append("worker-0 takes no new work")),
    ("stuck", lambda e: e.exits.append(ended(None, signal.SIGTERM))),
    ("died", lambda e: e.exits.append(ended(0))),
    ("died", lambda e: e.exits.append(ended(-15, signal.SIGTERM))),
    ("died", lambda e: e.exits.append(ended(1, signal.SIGTERM))),
    ("died", lambda e: e.exits.append(ended(3, words="out of quota"))),
    ("died", lambda e: e.exits.append(ended(3, words="Kafka said: no", no_quota=True))),
]


def test_a_sound_run_has_no_finding(evidence):
    assert audit(evidence) == {}


@pytest.mark.parametrize(("check", "spoil"), SPOILERS)
def test_a_spoilt_run_has_the_finding_of_its_check(evidence, check, spoil):
    spoil(evidence)
    assert check in audit(evidence)


def test_no_check_goes_untried():
    assert {check for check, _ in SPOILERS} == {check.__name__ for check in CHECKS}


def test_the_auditor_loads_nothing_of_the_product():
    code = "import sys, tests.faults.auditor, tests.faults.evidence; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2])
    assert b"tests.faults.auditor" in loaded.split()
    assert b"worker" not in loaded.split()
