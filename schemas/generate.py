"""Writes this folder's schemas and examples from the models: `python schemas/generate.py`."""

import asyncio
import json
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from worker.api.app import openapi
from worker.attribute import attribute
from worker.events.alert import Alert
from worker.events.answer import AnswerEvent
from worker.events.attribution import Attribution
from worker.records import JudgeId, Judgement, Policy, Usage
from worker.settings import Settings

FOLDER = Path(__file__).parent
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}

EVENT = {
    "id": "a-17",
    "query": "When do owls hunt?",
    "answer": "Most owls hunt at night.",
    "occurred_at": "2026-01-15T12:00:00Z",
    "revenue": {"amount": "0.004", "currency": "USD"},
    "sources": [
        {
            "id": "s0",
            "text": "Most owls hunt at night, by sound.",
            "url": "https://acme.example/owls",
            "title": "Owls",
            "provider": "acme",
        }
    ],
}


class ExampleJudge:
    id = JudgeId("example", "1")
    capacity = 1

    async def judge(self, event: AnswerEvent) -> Judgement:
        whole_source = (0, len(event.sources[0].text))
        return Judgement([event.answer], [1], [[7000]], [[whole_source]], Usage(2, 410, 35))


def documents() -> dict[str, Any]:
    event = AnswerEvent.model_validate(EVENT)
    credited = asyncio.run(attribute(event, ExampleJudge(), Policy(), datetime.now(UTC)))
    return {
        "answer-event.schema.json": DIALECT | AnswerEvent.model_json_schema(),
        "attribution.schema.json": DIALECT | Attribution.model_json_schema(mode="serialization"),
        "alert.schema.json": DIALECT | Alert.model_json_schema(mode="serialization"),
        "asyncapi.json": _asyncapi(),
        "openapi.json": openapi(),
        "examples/answer-event.json": EVENT,
        "examples/attribution.json": Attribution.of(credited).model_dump(mode="json"),
    }


def _asyncapi() -> dict[str, Any]:
    def channel(setting: str, message: str, keyed_by: str = "answer") -> dict[str, Any]:
        return {
            "address": Settings.model_fields[setting].default,
            "description": f"Set by MAXSHAPLEY_{setting.upper()}. The key is the {keyed_by}'s id.",
            "messages": {message: {"payload": {"$ref": f"./{message}.schema.json"}}},
        }

    return {
        "asyncapi": "3.0.0",
        "info": {"title": "maxshapley worker", "version": version("maxshapley")},
        "defaultContentType": "application/json",
        "channels": {
            "answers": channel("kafka_topic", "answer-event"),
            "attributions": channel("kafka_results_topic", "attribution"),
            "alerts": channel("kafka_alerts_topic", "alert", keyed_by="alert"),
        },
        "operations": {
            "takeAnswer": {"action": "receive", "channel": {"$ref": "#/channels/answers"}},
            "publishAttribution": {
                "action": "send",
                "description": "At least once, after the answer is in the ledger.",
                "channel": {"$ref": "#/channels/attributions"},
            },
            "raiseAlert": {
                "action": "send",
                "description": "At least once, by `maxshapley live`.",
                "channel": {"$ref": "#/channels/alerts"},
            },
        },
    }


if __name__ == "__main__":
    for name, document in documents().items():
        (FOLDER / name).write_text(json.dumps(document, indent=2) + "\n")
