"""What the LLM judge's prompts cost, and what its screen leaves out.

    python benchmarks/llm_tokens.py LABELLED.jsonl...

No LLM is asked. The local judge's key points stand in for its replies, the cache is off, and
tokens are GPT-2's.
"""

import asyncio
import json
import sys
from pathlib import Path
from statistics import mean

import httpx
from tokenizers import Tokenizer

from worker.cli.output import print_table
from worker.evaluation.labels import Labelled, decode_labelled
from worker.judge import Judge
from worker.judge.llm import prompts
from worker.judge.llm.backend import Backend
from worker.judge.llm.judge import LlmJudge
from worker.judge.local import open_local_judge
from worker.settings import Settings
from worker.stream.files import read_events

SETTINGS = Settings.model_validate(
    {"llm_base_url": "http://127.0.0.1/v1", "llm_model": "none", "llm_cache_bytes": 0}
)
GPT2 = Tokenizer.from_pretrained("openai-community/gpt2").compile()


async def measure(row: Labelled, local: Judge) -> tuple[int, int, int, int]:
    """Requests, tokens of messages, tokens of schemas, and labelled sources that were read."""
    unsaid = (await local.judge(row.event.model_copy(update={"sources": []}))).key_points
    schema_tokens = 0

    def answer(request: httpx.Request) -> httpx.Response:
        nonlocal schema_tokens
        body = json.loads(request.content)
        schema = body["response_format"]["json_schema"]["schema"]
        schema_tokens += len(GPT2.encode(json.dumps(schema, separators=(",", ":"))))
        # Full marks for whatever is asked, so that a score shows which sources were read.
        reply: object = dict.fromkeys(schema["required"], 4)
        if body["messages"][0]["content"] == prompts.KEY_POINTS:
            reply = {"key_points": [{"text": text, "weight": 1} for text in unsaid]}
            unsaid.clear()
        tokens = sum(len(GPT2.encode(message["content"])) for message in body["messages"])
        choice = {"message": {"content": json.dumps(reply)}, "finish_reason": "stop"}
        return httpx.Response(200, json={"choices": [choice], "usage": {"prompt_tokens": tokens}})

    backend = Backend(httpx.MockTransport(answer), SETTINGS)
    judged = await LlmJudge(backend, SETTINGS).judge(row.event)
    read = sum(any(judged.scores[position]) for position in row.relevant)
    return judged.usage.requests, judged.usage.input_tokens, schema_tokens, read


async def main(files: list[Path]) -> None:
    table = []
    async with open_local_judge() as local:
        for file in files:
            rows = [decode_labelled(line, SETTINGS.limits) async for line in read_events(file)]
            *costs, read = zip(*[await measure(row, local) for row in rows], strict=True)
            labelled = sum(len(row.relevant) for row in rows)
            means = [f"{mean(cost):,.1f}" for cost in costs]
            table.append([file.stem, len(rows), *means, f"{sum(read)} of {labelled}"])
    print_table(["set", "answers", "requests", "tokens", "schema tokens", "labelled read"], table)


if __name__ == "__main__":
    asyncio.run(main([Path(name) for name in sys.argv[1:]]))
