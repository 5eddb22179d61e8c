import json

from tests.support.books import count
from tests.support.events import BEES, OWLS
from tests.support.llm_stub import error

DRAFT = {
    "query": "What do animals do?",
    "answer": f"{OWLS} {BEES}",
    "origin": ["acme", "https://www.birch.example/", "mill", ""],
    "text": [OWLS, f"{BEES} So a long study of hives found. {OWLS}", OWLS, ""],
}


def shares(page):
    return page.text.partition("By provider ")[2].partition(" Key points")[0]


async def test_shares_move_with_switches_and_scores_and_nothing_is_posted(visitor, llm, sql):
    operator = await visitor("operator")
    page = await operator.post("playground", DRAFT)
    # acme and mill are copies, and share one portion.
    assert shares(page) == "acme 12.5% birch.example 75.0% mill 12.5% Unsupported 0.0%"
    form, asked = page.fields, len(llm.asked)

    del form["on-2"]
    page = await operator.post("playground/split", form)
    assert shares(page) == "acme 25.0% birch.example 75.0% mill 0.0% Unsupported 0.0%"
    assert "25.0% ▲ +12.5%" in page.text

    page = await operator.post("playground/split", form | {"score-1-0": "0.2", "score-1-1": ".5"})
    assert shares(page) == "acme 45.0% birch.example 30.0% mill 0.0% Unsupported 25.0%"

    game = json.loads(form["game"])
    for wrong in ("1.1", "-1", "nan", ""):
        assert (await operator.post("playground/split", form | {"score-0-0": wrong})).status == 400
    damaged = json.dumps(game | {"texts": game["texts"][1:]})
    assert (await operator.post("playground/split", form | {"game": damaged})).status == 400
    assert len(llm.asked) == asked
    assert [await count(sql, table) for table in ("answers", "postings", "parked")] == [0, 0, 0]


async def test_what_was_pasted_outlives_a_fault(visitor, llm):
    operator = await visitor("operator")
    longer = await operator.post("playground", DRAFT | {"add": ""})
    assert "Source 5" in longer.text

    textless = await operator.post("playground", DRAFT | {"text": ["", BEES, OWLS, ""]})
    assert (textless.status, "[0].text: is empty" in textless.text) == (422, True)

    llm.script = lambda asked: error(401)
    refused = await operator.post("playground", DRAFT)
    assert (refused.status, "long study of hives" in refused.text) == (503, True)
