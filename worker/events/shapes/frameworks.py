"""What RAGAS, LangChain and LlamaIndex hold after an answer."""

from worker.events.shapes.part import Part
from worker.events.shapes.reading import Reading, source, web_address


def ragas(row: Part) -> Reading:
    query = row.one_of("user_input", "question").text("must be a string: log single-turn samples")
    texts, listed = (
        list(row.one_of("retrieved_contexts", "contexts").items()),
        row["retrieved_context_ids"],
    )
    names = list(listed.blocks()) or [Part(None)] * len(texts)
    if len(names) != len(texts):
        raise listed.fault(f"has {len(names):,} items for {len(texts):,} contexts")
    sources = []
    for text, name in zip(texts, names, strict=True):
        # A sample has no other place for a context's address.
        url = web_address(name.label())
        sources.append(source(text, Part({"url": url}), None if url else name.value))
    return Reading(query, row.one_of("response", "answer").text(), sources)


def langchain(result: Part) -> Reading:
    # With `context`, a `query` is more likely our own event that lacks its sources.
    query = result.one_of("input", "question", *(["query"] if result["source_documents"] else []))
    answer = _unpacked(result.one_of("answer", "result"))
    is_message = isinstance(answer.value, dict) and answer["content"]
    documents = map(_unpacked, result.one_of("context", "source_documents").items())
    return Reading(
        query.text(),
        answer["content"].prose() if is_message else answer.text(),
        [source(each["page_content"], each["metadata"], each["id"].value) for each in documents],
    )


def llamaindex(wrapper: Part) -> Reading:
    response = wrapper if wrapper["source_nodes"] else wrapper["response"]
    sources = []
    for scored in response["source_nodes"].items():
        node = scored["node"] or scored
        text = node["text_resource"]["text"] or node["text"]
        sources.append(source(text, node["metadata"] or node["extra_info"], node["id_"].value))
    query = wrapper.one_of("query", "query_str", "question").text()
    return Reading(query, response["response"].text(), sources)


def _unpacked(part: Part) -> Part:
    """LangChain's `dumpd` puts an object's fields under `kwargs`."""
    return part["kwargs"] if isinstance(part.value, dict) and part["lc"] else part
