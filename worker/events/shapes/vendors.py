"""A request to a vendor's API with its response, which does not repeat the query."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal

from worker.errors import Park
from worker.events.fields import EARLIEST, LATEST
from worker.events.payload import parse_quoted
from worker.events.shapes.part import Part
from worker.events.shapes.reading import Reading, SourceFields, source

_WEB_SEARCH = (
    "the vendor's web search returned no source text, and no URL is fetched;"
    " send our own event with the text of each page"
)
# Or one answer would earn a credit for each of its steps.
_UNFINISHED = "this is not a finished answer; log only the response that was served"
# Posted as unsupported, sources that were pasted into the prompt would lose their credit.
_NO_SOURCES = "holds no {}; if the sources are elsewhere or there are none, send our own event"
_TOOL_USE = ("server_tool_use", "mcp_tool_use")


@dataclass
class _Stretch:
    """What a model wrote between two calls of tools."""

    texts: list[str] = field(default_factory=list)
    is_answer: bool = False

    def add(self, text: str, is_answer: bool) -> None:
        self.texts.append(text)
        self.is_answer |= is_answer


def perplexity(exchange: Part) -> Reading:
    response = exchange["response"]
    choices = list(response["choices"].items())
    if len(choices) != 1:
        raise response["choices"].fault("must hold only the one answer that was served")
    message, results = choices[0]["message"], response["search_results"]
    is_chunk = response["object"].value == "chat.completion.chunk"
    if message["tool_calls"].value or (is_chunk and not choices[0]["finish_reason"]):
        raise choices[0].fault(_UNFINISHED)
    if not results.value and (response["citations"].value or message["annotations"].value):
        raise results.fault(_WEB_SEARCH)
    if not results:
        raise response.fault(_NO_SOURCES.format("search_results"))
    return _reading(exchange, "messages", message["content"].prose(), _pages(results))


def responses(exchange: Part) -> Reading:
    """OpenAI's Responses API, whose layout Perplexity's Agent API shares."""
    response = exchange["response"]
    if response["status"].value not in (None, "completed", "incomplete"):
        raise response["status"].fault(_UNFINISHED)
    stretches = [_Stretch()]
    for item in response["output"].items():
        kind, phase = item["type"].label(), item["phase"].value
        if kind in ("function_call", "custom_tool_call", "mcp_approval_request"):
            raise item.fault(_UNFINISHED)
        if kind.endswith("_call"):
            stretches.append(_Stretch())
        elif kind == "message" and phase != "commentary":
            cites = any(block["annotations"].value for block in item["content"].blocks())
            stretches[-1].add(item["content"].prose(), cites or phase == "final_answer")
    items = [*exchange["request"]["input"].blocks(), *response["output"].items()]
    searches = [found for item in items if (found := _found_by(item)) is not None]
    if not searches:
        raise response["output"].fault(_NO_SOURCES.format("search"))
    answer = _served(stretches, "\n\n") or response["output_text"].label()
    return _reading(exchange, "input", answer, (each for found in searches for each in found))


def anthropic(exchange: Part) -> Reading:
    response, messages = exchange["response"], exchange["request"]["messages"]
    if response["stop_reason"].value in ("tool_use", "pause_turn"):
        raise response["stop_reason"].fault(_UNFINISHED)
    sources: list[SourceFields] = []
    for message in [*messages.items(), response]:
        for block in message["content"].blocks():
            is_result = block["type"].value in ("tool_result", "mcp_tool_result")
            for inner in block["content"].blocks() if is_result else [block]:
                sources += _block_sources(inner)
    if not sources:
        raise messages.fault(_NO_SOURCES.format("search_result or document block"))
    stretches = [_Stretch()]
    for block in response["content"].blocks():
        if block["type"].value in _TOOL_USE:
            stretches.append(_Stretch())
        elif block.is_text_block():
            stretches[-1].add(block["text"].text(), bool(block["citations"].value))
    return _reading(exchange, "messages", _served(stretches, ""), sources)


def cohere(exchange: Part) -> Reading:
    request, response = exchange["request"], exchange["response"]
    if response["message"]["tool_calls"].value or response["finish_reason"].value in (
        "ERROR",
        "TIMEOUT",
    ):
        raise response.fault(_UNFINISHED)
    documents = list(request["documents"].items()) if request["documents"] else []
    for message in request["messages"].items():
        documents += filter(None, (block["document"] for block in message["content"].blocks()))
    if not documents and not request["documents"]:
        raise request.fault(_NO_SOURCES.format("documents"))
    answer = response["message"]["content"].prose()
    return _reading(exchange, "messages", answer, map(_cohere_source, documents))


def _served(stretches: list[_Stretch], between: str) -> str:
    """Commentary before a call would be judged as unsupported, and shrink the sources' part."""
    kept = [*(own for own in stretches[:-1] if own.is_answer), stretches[-1]]
    return "\n\n".join(between.join(own.texts) for own in kept if own.texts)


def _reading(exchange: Part, turns: str, answer: str, sources: Iterable[SourceFields]) -> Reading:
    response = exchange["response"]
    if not answer:
        raise response.fault("holds no answer text")
    created_at = _moment((response["created_at"] or response["created"]).value)
    query = _query(exchange["request"][turns])
    return Reading(query, answer, list(sources), response["id"].value, created_at)


def _moment(epoch: object) -> datetime | None:
    """Some proxies write 0, and some write milliseconds, which as seconds are past any year."""
    number = float(Decimal(epoch)) if isinstance(epoch, int | Decimal) else 0.0
    for seconds in (number, number / 1000):
        if EARLIEST.timestamp() <= seconds < LATEST.timestamp():
            return datetime.fromtimestamp(seconds, UTC)
    return None


def _query(turns: Part) -> str:
    """What the user said last. A later turn of theirs may hold only a tool's results."""
    said = [turn["content"].prose("\n") for turn in turns.blocks() if turn["role"].value == "user"]
    if not (query := next(filter(None, reversed(said)), turns.label())):
        raise turns.fault('holds no text with the role "user"')
    return query


def _pages(results: Part) -> Iterator[SourceFields]:
    if not results:
        raise results.fault(_WEB_SEARCH)
    for result in results.items():
        if not result["snippet"].label().strip():
            raise result.fault(_WEB_SEARCH)
        yield source(result["snippet"], result)


def _found_by(item: Part) -> Iterable[SourceFields] | None:
    """None unless the item is a search."""
    match item["type"].value:
        case "file_search_call" if not item["results"]:
            raise item["results"].fault(
                'is required; ask with include=["file_search_call.results"]'
            )
        case "file_search_call":
            return (
                source(
                    hit["text"], hit["attributes"], hit["file_id"].value, hit["filename"].label()
                )
                for hit in item["results"].items()
            )
        case "web_search_call" if not item["results"].value:
            raise item.fault(_WEB_SEARCH)
        case "web_search_call" | "search_results" | "fetch_url_results":
            return _pages(item["contents"] or item["results"])
    return None


def _block_sources(block: Part) -> Iterator[SourceFields]:
    content = block["content"]
    match block["type"].value:
        case "search_result":
            yield source(content.holding(content.prose("\n")), block)
        case "document":
            yield source(_document_text(block), block)
        case "web_fetch_tool_result" if document := content["content"]:
            yield source(_document_text(document), content, title=document["title"].label())
        # A search that failed holds an object instead, and gave the model nothing.
        case "web_search_tool_result" if isinstance(content.value, list) and content.value:
            raise content.fault(_WEB_SEARCH)


def _document_text(document: Part) -> Part:
    held = document["source"]
    is_plain = held["type"].value == "text"
    return held["data"] if is_plain else held.holding(held["content"].prose("\n"))


def _cohere_source(document: Part) -> SourceFields:
    is_plain = isinstance(document.value, str)
    data, id = (document, None) if is_plain else (document["data"], document["id"].value)
    if isinstance(data.value, str):
        # A tool's documents often hold their fields as JSON in a string.
        with suppress(Park):
            data = data.holding(parse_quoted(data.value))
    if isinstance(data.value, str):
        return source(data, Part(None), id)
    # The model is shown every field, so none of these stands in for another.
    texts = (data[name].label() for name in ("text", "snippet", "content"))
    if not (text := "\n".join(filter(None, texts))):
        raise data.fault("has no text, snippet or content to judge")
    return source(data.holding(text), data, id)
