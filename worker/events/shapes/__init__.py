"""Other stacks' shapes, and which of them an object has."""

import re
from collections.abc import Callable
from typing import NamedTuple

from worker.errors import Park
from worker.events.shapes import frameworks, vendors
from worker.events.shapes.part import Part
from worker.events.shapes.reading import Reading

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)


class Shape(NamedTuple):
    name: str
    reader: Callable[[Part], Reading]

    def read(self, whole: Part) -> Reading:
        reading = self.reader(whole)
        answer = _THINKING.sub("", reading.answer)
        if reading.answer and not answer:
            raise Park("holds no answer text, only thinking")
        return reading._replace(answer=answer)


_RAGAS = Shape("RAGAS", frameworks.ragas)
_LANGCHAIN = Shape("LangChain", frameworks.langchain)
_LLAMAINDEX = Shape("LlamaIndex", frameworks.llamaindex)
_BY_ARRAY = {
    "retrieved_contexts": _RAGAS,
    "contexts": _RAGAS,
    "context": _LANGCHAIN,
    "source_documents": _LANGCHAIN,
    "source_nodes": _LLAMAINDEX,
}
_BY_RESPONSE = {
    "source_nodes": _LLAMAINDEX,
    "choices": Shape("Perplexity", vendors.perplexity),
    "output": Shape("the Responses API", vendors.responses),
    "content": Shape("Anthropic", vendors.anthropic),
    "message": Shape("Cohere", vendors.cohere),
}
# Without its array a shape cannot be read, but its reader says best what is missing.
_BY_QUERY = {"user_input": _RAGAS, "input": _LANGCHAIN}
_WRAP = 'a vendor\'s response omits the query; send {"request": ..., "response": ...}'


def shape_of(fields: dict[str, object]) -> Shape | None:
    """None if nothing points away from our own event."""
    signs = {name: shape for name, shape in _BY_ARRAY.items() if isinstance(fields.get(name), list)}
    if isinstance(response := fields.get("response"), dict):
        signs |= {
            f"response.{name}": shape
            for name, shape in _BY_RESPONSE.items()
            if isinstance(response.get(name), dict if name == "message" else list)
        }
    if not signs:
        return None if "sources" in fields or "query" in fields else _nearest(fields)
    # A LlamaIndex chat response has `sources` of its own, which are its tools' output.
    ours = (
        ["sources"]
        if isinstance(fields.get("sources"), list) and "source_nodes" not in signs
        else []
    )
    if len(names := [*ours, *signs]) > 1:
        raise Park(f"the event's shape is ambiguous: it has {' and '.join(names)}; keep one")
    [(sign, shape)] = signs.items()
    if sign.startswith("response.") and shape is not _LLAMAINDEX and fields.get("request") is None:
        raise Park(f"request: is required; {_WRAP}")
    return shape


def _nearest(fields: dict[str, object]) -> Shape | None:
    if "request" in fields:
        raise Park(
            "response: must be an object as Perplexity, OpenAI, Anthropic or Cohere (v2) returns it"
        )
    if fields.keys() & {"choices", "output", "stop_reason", "finish_reason"} and "id" in fields:
        raise Park(_WRAP)
    return next((shape for name, shape in _BY_QUERY.items() if name in fields), None)
