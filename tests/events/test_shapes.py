import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.events.samples import NOON, RECORDS, SHAPES, changed, decoded, record
from tests.support.events import BEES, OWLS, event
from worker.errors import Park
from worker.events.headers import headers_of

ACME, BIRCH = "https://acme.com/owls", "https://birch.org/bees"
HASH = decoded(SHAPES["ragas"]).id


@pytest.mark.parametrize(
    ("name", "id", "time", "source_ids", "provider"),
    [
        ("langchain", HASH, None, ["d1", "1"], "acme"),
        ("langchain-dumpd", HASH, None, ["d1", "1"], "acme"),
        ("langchain-qa", HASH, None, ["d1", "1"], "acme"),
        ("llamaindex", HASH, None, ["n1", "n2"], "acme"),
        ("perplexity", "pplx-1", NOON, ["0", "1"], None),
        ("perplexity-agent", "resp_p", NOON, ["0", "1"], None),
        ("openai", "resp_1", NOON, ["file-1", "file-2"], "acme"),
        ("openai-web-results", "resp_1", NOON, ["0", "1"], None),
        ("anthropic", "msg_1", None, ["0", "1"], None),
        ("cohere", "co-1", None, ["d1", "1"], "acme"),
    ],
)
def test_each_stack_gives_the_same_answer(name, id, time, source_ids, provider):
    read = decoded(SHAPES[name])
    assert (read.id, read.occurred_at) == (id, time)
    assert (read.query, read.answer) == ("What do animals do?", f"{OWLS} {BEES}")
    assert [tuple(source.model_dump().values()) for source in read.sources] == [
        (source_ids[0], OWLS, ACME, "Owls", provider),
        (source_ids[1], BEES, BIRCH, "Bees", None),
    ]


@pytest.mark.parametrize(
    ("item", "sources"),
    [
        (SHAPES["ragas"], [("0", OWLS, ACME, None), ("1", BEES, BIRCH, None)]),
        (
            changed("ragas", "retrieved_context_ids", [7, "notes.md"]),
            [("7", OWLS, None, None), ("notes.md", BEES, None, None)],
        ),
        ({"question": "q", "answer": "a", "contexts": [OWLS]}, [("0", OWLS, None, None)]),
        (
            changed(
                "langchain", "context", [{"page_content": OWLS, "metadata": {"source": "a.md"}}]
            ),
            [("0", OWLS, None, "a.md")],
        ),
        (SHAPES["anthropic-documents"], [("0", OWLS, None, "Owls"), ("1", BEES, BIRCH, "Bees")]),
        (
            changed(
                "cohere",
                "request.documents",
                [OWLS, {"data": json.dumps({"text": OWLS, "url": ACME})}],
            ),
            [("0", OWLS, None, None), ("1", OWLS, ACME, None), ("2", BEES, BIRCH, "Bees")],
        ),
        (changed("openai", "response.output.0.results", []), []),
    ],
)
def test_only_a_web_address_is_taken_for_a_url(item, sources):
    assert [(s.id, s.text, s.url, s.title) for s in decoded(item).sources] == sources


FETCH = {"type": "server_tool_use", "name": "web_fetch"}


def said(text, **fields):
    return {"type": "text", "text": text} | fields


def opened_with(name, *items):
    response = SHAPES[name]["response"]
    key = "output" if "output" in response else "content"
    return changed(name, f"response.{key}", [*items, *response[key]])


@pytest.mark.parametrize(
    ("name", "items"),
    [
        ("anthropic-documents", [said("Bats "), said("fly.", citations=[{}]), FETCH]),
        ("openai", [{"type": "message", "content": [said("Bats fly.", annotations=[{}])]}]),
        ("openai", [{"type": "message", "phase": "final_answer", "content": [said("Bats fly.")]}]),
    ],
)
def test_an_answer_may_begin_before_a_call_of_a_tool(name, items):
    assert decoded(opened_with(name, *items)).answer == f"Bats fly.\n\n{OWLS} {BEES}"


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("llamaindex", {"query_str": "What do animals do?", "response": SHAPES["llamaindex"]}),
        ("llamaindex", SHAPES["llamaindex"] | {"sources": [{"tool_name": "search"}]}),
        ("ragas", SHAPES["ragas"] | {"faithfulness": 0.5, "context": {"host": "a"}, "id": None}),
        (
            "perplexity",
            changed(
                "perplexity",
                "response.choices.0.message.content",
                f"<think>Hm.</think>\n{OWLS} {BEES}",
            ),
        ),
        ("langchain", changed("langchain", "answer", f"<think>Hm.</think>\n{OWLS} {BEES}")),
        ("ragas", changed("ragas", "response", f" <think>\nHm.\n</think>{OWLS} {BEES}")),
        ("anthropic-documents", opened_with("anthropic-documents", said("Let me look."), FETCH)),
        ("openai", opened_with("openai", {"type": "message", "content": [said("Let me look.")]})),
        ("perplexity", changed("perplexity", "response.created", 0)),
        (
            "perplexity",
            changed(
                "perplexity",
                "request.messages",
                [{"role": "user", "content": text} for text in ("Hello", "What do animals do?")],
            ),
        ),
    ],
)
def test_what_is_not_the_answer_is_left_out(name, other):
    assert decoded(other).content == decoded(SHAPES[name]).content


@pytest.mark.parametrize(("created", "time"), [(1768478400000, NOON), (0, None)])
def test_a_proxys_odd_time_never_parks_the_answer(created, time):
    assert decoded(changed("perplexity", "response.created", created)).occurred_at == time


def test_our_own_fields_stand_beside_a_shape():
    ours = event("mine", occurred_at="2026-02-01T00:00:00Z")
    read = decoded(
        SHAPES["openai"] | {name: ours[name] for name in ("id", "occurred_at", "revenue")}
    )
    assert (read.id, read.occurred_at.month, read.revenue.units) == ("mine", 2, 4_000_000)


def test_our_own_event_is_read_as_ours_whatever_else_it_holds():
    crowded = SHAPES["openai"] | SHAPES["langchain"] | {"specversion": "1.0"} | event()
    assert decoded(crowded).content == decoded(event()).content


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (SHAPES["openai-web-search"], "output[0]: the vendor's web search returned no source text"),
        (SHAPES["anthropic-web-search"], "web search returned no source text"),
        (changed("perplexity", "response.search_results", None), "returned no source text"),
        (changed("perplexity", "response.search_results.1.snippet", ""), "[1]: the vendor's web"),
        (changed("openai", "response.output.0.results", None), 'include=["file_search_call'),
        (changed("openai", "response.output.0", {"type": "reasoning"}), "holds no search"),
        (changed("anthropic", "request.messages", []), "holds no search_result"),
        (changed("cohere", "request", {"messages": []}), "request: holds no documents"),
        (changed("cohere", "request.documents.0.data", {"body": OWLS}), "data: has no text"),
        (
            changed("anthropic-documents", "request.messages.0.content.0.source", {"type": "url"}),
            "content[0].source: holds no text",
        ),
        (changed("anthropic", "response.stop_reason", "tool_use"), "not a finished answer"),
        (changed("openai", "response.status", "in_progress"), "not a finished answer"),
        (changed("openai", "response.output.1.type", "function_call"), "not a finished answer"),
        (changed("cohere", "response.message.tool_calls", [{}]), "not a finished answer"),
        (changed("anthropic", "response.content", []), "response: holds no answer text"),
        (changed("perplexity", "response.choices", [{}, {}]), "only the one answer"),
        (SHAPES["openai"]["response"], "a vendor's response omits the query"),
        (changed("cohere", "request", None), "request: is required"),
        (changed("cohere", "response", "text"), "response: must be an object as Perplexity"),
        (SHAPES["ragas"] | SHAPES["langchain"], "ambiguous: it has retrieved_contexts and context"),
        (SHAPES["openai"] | {"sources": []}, "ambiguous: it has sources and response.output"),
        (SHAPES["ragas"] | {"answer": "a"}, "RAGAS: response: is ambiguous beside answer"),
        (changed("ragas", "retrieved_context_ids", [1]), "has 1 items for 2 contexts"),
        (changed("ragas", "retrieved_contexts", None), "RAGAS: retrieved_contexts: is required"),
        (changed("ragas", "user_input", [{"content": OWLS}]), "log single-turn samples"),
        (changed("langchain", "context", OWLS), "LangChain: context: must be an array"),
        (changed("langchain", "context.1.page_content", " "), "[1].page_content: holds no text"),
        (changed("langchain", "context.0.metadata.provider", [OWLS]), "provider: must be a string"),
        (changed("llamaindex", "query", None), "LlamaIndex: query: is required"),
        ({"id": "a", "query": "q", "answer": "a", "context": []}, "input: is required"),
        (changed("langchain", "context", [{"page_content": "t"}] * 201), "201 items is over"),
        (changed("anthropic", "request.messages", [{}] * 10**5), "limit of 20,000 array items"),
        (changed("ragas", "response", "x" * 100_001), "answer: 100,001 characters is over"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_shape_that_cannot_be_credited_names_the_cause(bad, cause):
    with pytest.raises(Park) as raised:
        decoded(bad)
    assert cause in str(raised.value)
    assert "Owls" not in str(raised.value)


def places(value, path=""):
    steps = dict(enumerate(value)) if isinstance(value, list) else value
    for step, inner in steps.items() if isinstance(steps, dict) else ():
        yield f"{path}{step}"
        yield from places(inner, f"{path}{step}.")


PLACES = [(name, path) for name, shape in SHAPES.items() for path in places(shape)]
SECRET = "private\0\ud800"
VALUES = st.recursive(
    st.sampled_from([None, True, -1, 10**400, 1e300, float("nan"), "", SECRET, "text", "document"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "text", "content", "data", SECRET]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


def is_parked_or_can_be_read_back(item, *headers):
    try:
        first = decoded(item, *headers)
    except Park as fault:
        return "private" not in str(fault)
    return decoded(first.content).content_hash == first.content_hash


@settings(max_examples=400)
@given(st.sampled_from(PLACES), VALUES)
def test_any_value_in_any_place_of_a_shape(place, value):
    assert is_parked_or_can_be_read_back(changed(*place, value))


@given(st.sampled_from(["id", "source", "time", "data", "data_base64", "datacontenttype"]), VALUES)
def test_any_value_in_an_envelope(name, value):
    envelope = json.loads(record("cloudevent-http-base64")[0])
    assert is_parked_or_can_be_read_back(envelope | {name: value})


@settings(max_examples=200)
@given(st.sampled_from(sorted(RECORDS)), st.integers(0, 300), st.integers(0, 300), st.binary())
def test_any_bytes_in_a_record(name, start, length, junk):
    value, headers = record(name)
    assert is_parked_or_can_be_read_back(value[:start] + junk + value[start + length :], headers)


@given(
    st.dictionaries(st.sampled_from(["ce_id", "ce-source", "ce-time"]), st.binary()), st.binary()
)
def test_any_bytes_in_headers_can_be_stored(raw, key):
    headers = headers_of(raw.items(), key)
    assert all(b"\0" not in value.encode() for _, value in headers)
    assert is_parked_or_can_be_read_back(SHAPES["ragas"], headers)
