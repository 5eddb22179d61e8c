"""How each kind of LLM server is asked, and how it answers."""

from dataclasses import dataclass
from typing import Annotated, Any, Protocol

from pydantic import BaseModel, Field

Tokens = Annotated[int, Field(ge=0, lt=2**31)] | None


@dataclass(slots=True)
class Prompt:
    instruction: str  # ours alone
    data: str  # users' and publishers' text goes here and nowhere else
    schema: str  # of the reply, as JSON


@dataclass(slots=True)
class Completion:
    text: str
    finished: bool
    refused: bool
    input_tokens: int
    output_tokens: int


class Dialect(Protocol):
    def url(self, base_url: str) -> str: ...
    def headers(self, key: str | None) -> dict[str, str]: ...
    def body(self, instruction: str, data: str, schema: object) -> dict[str, Any]: ...
    def completion(self, body: bytes) -> Completion: ...


class OpenAi:
    class Reply(BaseModel):
        class Choice(BaseModel):
            class Message(BaseModel):
                content: str | None = None
                refusal: str | None = None

            message: Message | None = None
            finish_reason: str | None = None

        class Usage(BaseModel):
            prompt_tokens: Tokens = None
            completion_tokens: Tokens = None

        choices: list[Choice] = Field(min_length=1, fail_fast=True)
        usage: Usage | None = None

    def url(self, base_url: str) -> str:
        return base_url.removesuffix("/chat/completions") + "/chat/completions"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def body(self, instruction: str, data: str, schema: object) -> dict[str, Any]:
        return {
            "messages": [
                {"role": "system", "content": instruction},
                {"role": "user", "content": data},
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": True, "schema": schema},
            },
        }

    def completion(self, body: bytes) -> Completion:
        reply = self.Reply.model_validate_json(body)
        choice = reply.choices[0]
        message = choice.message or self.Reply.Choice.Message()
        usage = reply.usage or self.Reply.Usage()
        return Completion(
            text=message.content or "",
            finished=choice.finish_reason == "stop",
            refused=bool(message.refusal) or choice.finish_reason == "content_filter",
            input_tokens=usage.prompt_tokens or 0,
            output_tokens=usage.completion_tokens or 0,
        )


class Anthropic:
    class Reply(BaseModel):
        class Block(BaseModel):
            type: str
            text: str = ""

        class Usage(BaseModel):
            input_tokens: Tokens = None
            cache_creation_input_tokens: Tokens = None
            cache_read_input_tokens: Tokens = None
            output_tokens: Tokens = None

        content: list[Block] = Field(fail_fast=True)
        stop_reason: str | None = None
        usage: Usage | None = None

    def url(self, base_url: str) -> str:
        return base_url.removesuffix("/messages").removesuffix("/v1") + "/v1/messages"

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})

    def body(self, instruction: str, data: str, schema: object) -> dict[str, Any]:
        return {
            "system": instruction,
            "messages": [{"role": "user", "content": data}],
            "output_config": {"format": {"type": "json_schema", "schema": schema}},
        }

    def completion(self, body: bytes) -> Completion:
        reply = self.Reply.model_validate_json(body)
        usage = reply.usage or self.Reply.Usage()
        # Anthropic counts cached input apart; OpenAI counts it in.
        cached = (usage.cache_creation_input_tokens or 0) + (usage.cache_read_input_tokens or 0)
        return Completion(
            text="".join(block.text for block in reply.content if block.type == "text"),
            finished=reply.stop_reason == "end_turn",
            refused=reply.stop_reason == "refusal",
            input_tokens=(usage.input_tokens or 0) + cached,
            output_tokens=usage.output_tokens or 0,
        )


DIALECTS: dict[str, Dialect] = {"openai": OpenAi(), "anthropic": Anthropic()}
