"""Key points need no model: here every word is as rare as any other."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.judge.local.key_points import MAX_KEY_POINTS, read_answer


def points(answer, query="Tell me about it."):
    return read_answer(query, answer, lambda word: 1.0).key_points


def texts(*arguments):
    return [point.text for point in points(*arguments)]


def test_clauses_stand_alone():
    answer = (
        "The Harbour Light was designed by Mira Olsen, who was born in Bergen in 1871."
        " It was restored in 1990 and now houses a museum."
    )
    assert texts(answer) == [
        "The Harbour Light was designed by Mira Olsen",
        "Mira Olsen was born in Bergen in 1871.",
        "The Harbour Light was restored in 1990 and now houses a museum.",
    ]


def test_a_list_of_things_is_not_cut_into_clauses():
    answer = "The valley is known for its apples, pears, and late purple mountain plums."
    assert texts(answer) == [answer]


@pytest.mark.parametrize("reply", ["Bergen", "1871.", "# 1"])
def test_a_few_words_bring_in_the_query(reply):
    query = "Where was the architect who designed the Harbour Light born?"
    first, *facts = points(reply, query)
    assert first.text == f"{query} {reply.strip('# ')}"
    assert first.weight == sum(fact.weight for fact in facts)
    assert "Harbour Light" in [fact.own for fact in facts]


def test_yes_rests_on_what_the_query_names():
    found = points("Yes.", "Were Mira Olsen and Tor Lund both architects?")
    assert [point.own for point in found][:2] == ["Mira Olsen", "Tor Lund"]


def test_markdown_and_citation_marks_are_removed():
    answer = """Sure! Here is what I found:

## Lighthouses

- The **Harbour Light** is [red](https://example.com/red) [1][2].
- Its lamp burns `whale oil` every night【3†source】.

Materials of the tower:
1. granite
2. cast iron

| Tower | Height |
|---|---|
| North Light | 31 m |

Would you like to know more? I hope this helps!

Sources:
- A History of Lamps, page 12
"""
    assert texts(answer) == [
        "The Harbour Light is red.",
        "The Harbour Light's lamp burns whale oil every night.",
        "Materials of the tower: granite",
        "Materials of the tower: cast iron",
        "North Light: Height 31 m",
    ]


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know.",
        "I’m sorry, but I couldn't find anything about the Harbour Light.",
        "The provided sources do not mention who built it. Please try another search.",
        "Ich weiß es nicht.",
        "我不知道。",
        "... --- !!!",
    ],
)
def test_an_answer_that_states_nothing_has_no_key_points(answer):
    assert points(answer, "Who built the Harbour Light?") == []


def test_what_follows_a_refusal_is_kept():
    answer = "I don't know the day, but the Harbour Light was opened in 1902."
    query = "When was the Harbour Light opened?"
    assert texts(answer, query) == ["the Harbour Light was opened in 1902."]


def test_a_very_long_answer_is_represented_from_end_to_end():
    found = points(" ".join(f"Lamp {n} was lit by the keeper." for n in range(3000)))
    assert len(found) == MAX_KEY_POINTS
    assert sum(point.weight for point in found) == 3000 * 7
    assert int(found[-1].text.split()[1]) > 2900


@pytest.mark.parametrize("unit", ["*", "[", "> ", "- ", "a", "Aa, the ", "|-", "字"])
def test_the_longest_answers_in_odd_shapes(unit):
    half = unit * (50_000 // len(unit))
    assert 0 < len(points(f"{half}lamp{half}")) <= MAX_KEY_POINTS


@given(st.text(), st.text())
def test_any_text_gives_sound_key_points(query, answer):
    assert all(point.text and point.worth and point.weight > 0 for point in points(answer, query))


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        (
            "### 1. The Harbour Light is red\n### 2. The North Light is white",
            "North Light is white",
        ),
        (
            "The lamp tool needs Python 3.11 and is run so:\n```\nlamp --on\n```",
            "needs Python 3.11",
        ),
        ("The first lamp of the tower is stored in `lamps[0]` by the tool [2].", "lamps[0]"),
        ("We cannot see the lamp from the harbour in thick fog.", "thick fog"),
        ("No information can travel faster than the light of a lamp.", "faster"),
        ("Let me know if you need more, but the lamp was lit in 1874.", "lit in 1874"),
    ],
)
def test_content_that_looks_like_filler_is_kept(answer, kept):
    assert any(kept in text for text in texts(answer))


def test_a_list_of_sources_keeps_its_facts_and_drops_its_references():
    answer = """## Sources
- Oranges contain about 53 mg of vitamin C per 100 g.
- Olsen, M. (2020). Fruit and the common cold.
- How vitamins work - Coast Magazine
- [A Guide to Citrus Fruit](https://example.com/guide)
"""
    assert texts(answer) == ["Oranges contain about 53 mg of vitamin C per 100 g."]


@pytest.mark.parametrize(
    ("introduction", "kept"),
    [
        ("The tower was closed in 1932 for two reasons", True),
        ("The tower was closed by Mira Olsen for these reasons", True),
        ("Here are the 2 main reasons", False),
        ("As of 2024, here are the key facts", False),
    ],
)
def test_a_list_s_introduction_counts_if_it_states_a_fact(introduction, kept):
    found = texts(f"{introduction}:\n- ice\n- rust", "Why was the tower closed?")
    assert (introduction in found) == kept


@pytest.mark.parametrize("before", ["Source: ", "Sources:\n- "])
def test_a_citation_with_a_full_stop_is_no_fact(before):
    answer = f"Most owls hunt at night.\n\n{before}Wikipedia, the free encyclopedia."
    assert texts(answer, "When do owls hunt?") == ["Most owls hunt at night."]
