"""Seeded answers in made-up English. No two share a sentence, so a cache never helps."""

import random
from typing import Any

_NOUNS = """harbour glacier council orchard engine treaty museum river bridge festival vaccine
    market telescope railway forest reactor parliament library island factory volcano satellite
    canal cathedral vineyard airport reservoir garrison academy pipeline observatory province
    stadium monastery refinery lighthouse tunnel colony archive plateau"""
_ADJECTIVES = """northern ancient coastal federal largest southern modern royal central public
    original eastern second rural private famous western national smaller oldest"""
_VERBS = """supplied replaced reached opened surveyed funded protected crossed doubled restored
    connected measured closed inspected expanded delayed approved rebuilt joined mapped"""
_FRAMES = (
    "The {a} {n} of {P} {v} the {n2} with {k} workers in {y}.",
    "In {y}, the {n} that {P} {v} had {k} visitors from the {a} {n2}.",
    "Records from {P} show that the {a} {n} {v} the {n2} and {k} homes.",
    "The {n} near {P}, which {v} the {a} {n2} in {y}, is {k} metres long.",
    "When the {a} {n2} was {v} in {y}, the {n} at {P} cost about {k} crowns.",
)
_SYLLABLES = "bar den fol gar hal kir lom mar nor pel ros sel tor vin wes yar"
_WORDS = [words.split() for words in (_NOUNS, _ADJECTIVES, _VERBS, _SYLLABLES)]
_SITES = 2000


def answer(number: int, large: bool = False) -> dict[str, Any]:
    """Six snippets and 2 to 5 facts; or, if `large`, 60 whole pages and 20 to 30 facts."""
    draw = random.Random(number)
    facts = [_sentence(draw) for _ in range(draw.randint(*(20, 30) if large else (2, 5)))]
    sources = [_source(draw, facts, large) for _ in range(60 if large else 6)]
    if draw.random() < 0.05:
        sources[-1]["text"] = sources[0]["text"]  # a syndicated copy
    return {
        "id": f"{'large' if large else 'answer'}-{draw.getrandbits(64):016x}",
        "query": f"What is known of {_place(draw)} and its {draw.choice(_WORDS[0])}?",
        "answer": " ".join(facts),
        "occurred_at": f"2026-01-{draw.randint(1, 31):02}T{draw.randrange(24):02}:00:00Z",
        "revenue": {"amount": f"0.{draw.randint(1, 9999):06}", "currency": "USD"},
        "sources": sources,
    }


def _source(draw: random.Random, facts: list[str], large: bool) -> dict[str, str]:
    sentences = [_sentence(draw) for _ in range(draw.randint(*(80, 200) if large else (3, 9)))]
    for fact in facts:
        if (luck := draw.random()) < (0.08 if large else 0.35):
            stated = fact if luck < (0.05 if large else 0.25) else f"{fact[: len(fact) // 2]}."
            sentences.insert(draw.randrange(len(sentences)), stated)
    site = f"site{int(_SITES ** draw.random())}"
    url = f"https://www.{site}.example/articles/{draw.randrange(10**6)}"
    source = {"url": url, "title": _place(draw), "text": " ".join(sentences)}
    return source | {"provider": site} if draw.random() < 0.3 else source


def _sentence(draw: random.Random) -> str:
    nouns, adjectives, verbs, _ = _WORDS
    return draw.choice(_FRAMES).format(
        a=draw.choice(adjectives),
        n=draw.choice(nouns),
        n2=draw.choice(nouns),
        v=draw.choice(verbs),
        P=_place(draw),
        k=draw.randint(10, 9999),
        y=draw.randint(1700, 2020),
    )


def _place(draw: random.Random) -> str:
    return "".join(draw.choices(_WORDS[3], k=3)).title()
