"""Seeded, endless traffic: answers, with duplicates, conflicts and junk among them."""

import json
import random
import re
from dataclasses import dataclass, replace
from itertools import count

_PROVIDERS = ["acme", "birch", "cedar", "delta", "elm", "fjord", "größe", "海"]
_ANIMALS = ["Owl", "Bee", "Fox", "Eel", "Yak", "Newt", "Wren", "Moth"]
_DEEDS = ["hunts at night", "dances all day", "sleeps in May", "swims upstream", "eats moss"]
_CURRENCIES = ["USD", "USD", "EUR", "JPY", "IDR"]
_NUMBER = re.compile(r"number (\d+)")
_CONTESTED_EVERY = 20
_RECENT = 40


@dataclass(frozen=True)
class Record:
    """`kind` is answer, duplicate, conflict, junk or aborted. A duplicate may be of any bytes."""

    kind: str
    id: str
    value: bytes


def answer_in(text):
    """The id of the answer that a request to the LLM is about, and whether it has a rival body."""
    number = int(_NUMBER.search(text)[1])
    return f"a-{number}", number % _CONTESTED_EVERY == 0


def records(seed):
    rng = random.Random(f"traffic {seed}")
    sent, rivals = [], []
    for number in count():
        event = _event(rng, number)
        new = [Record("answer", event["id"], json.dumps(event).encode())]
        if number % _CONTESTED_EVERY == 0:
            rivals.append(event | {"revenue": {"amount": "1000", "currency": "CHF"}})
        # Some follow their first body at once, and meet it in flight.
        if rivals and rng.random() < 0.25:
            rival = rivals.pop(0)
            new.append(Record("conflict", rival["id"], json.dumps(rival).encode()))
        if rng.random() < 0.03:
            new.append(Record("junk", f"junk-{number}", _junk(rng, number)))
        sent += new
        yield from new
        if rng.random() < 0.12:
            yield _again(rng, rng.choice(rng.choice([new, sent[-_RECENT:], sent])))


def aborted_records(seed):
    rng = random.Random(f"aborted {seed}")
    for number in count():
        event = _event(rng, number) | {"id": f"aborted-{number}"}
        yield Record("aborted", event["id"], json.dumps(event).encode())


def _event(rng, number):
    facts = [f"{a} number {number} {rng.choice(_DEEDS)}." for a in rng.sample(_ANIMALS, 6)]
    stated = " ".join(facts[: rng.randint(1, 4)])
    day = f"2025-{rng.randint(10, 12)}-{rng.randint(10, 30)}"
    event = {
        "id": f"a-{number}",
        "query": f"What do the animals of number {number} do?",
        "answer": stated if rng.random() < 0.98 else "I don't know.",
        "occurred_at": f"{day}T23:30:00{rng.choice(['Z', '-08:00', '+05:30'])}",
        "sources": [_source(rng, facts) for _ in range(rng.choice([0, *[1, 2, 3, 4, 6] * 9]))],
    }
    if rng.random() < 0.9:
        amount = f"{rng.choice([0, 0, 7, 15_000])}.{rng.randrange(10**9):09}"
        event["revenue"] = {"amount": amount, "currency": rng.choice(_CURRENCIES)}
    return event


def _source(rng, facts):
    named = {"provider": rng.choice(_PROVIDERS)}
    payee = rng.choice([named, named, named, {"url": f"https://site{rng.randrange(9)}.org/a"}, {}])
    return {"text": " ".join(rng.sample(facts, rng.randint(1, 3)))} | payee


def _junk(rng, number):
    event = _event(rng, number) | {"id": f"junk-{number}"}
    wrong = [
        {"sources": [{"url": "https://example.org/no-text"}]},
        {"sources": [{"text": "x"}] * 201},
        {"revenue": {"amount": "-1", "currency": "USD"}},
        {"revenue": {"amount": float("nan"), "currency": "USD"}},
        {"occurred_at": "2025-11-11T11:11:11"},
    ]
    return rng.choice(
        [
            json.dumps(event).encode()[:-9],
            b"\xff\0" + rng.randbytes(40).replace(b"\n", b""),
            b"[" * 5000 + b"%d" % number,
            *(json.dumps(event | change).encode() for change in wrong),
        ]
    )


def _again(rng, record):
    if record.kind == "answer" and rng.random() < 0.5:
        spelling = {"sort_keys": True, "ensure_ascii": False, "separators": (" ,", " : ")}
        record = replace(record, value=json.dumps(json.loads(record.value), **spelling).encode())
    return replace(record, kind="duplicate")
