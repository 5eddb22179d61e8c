"""The answer event."""

import hashlib
from datetime import datetime
from functools import cached_property
from typing import Self

from pydantic import BaseModel, Field, field_validator, model_validator
from pydantic_core import to_json

from worker.events.fields import Amount, CurrencyCode, Label, Name, SourceId, Text, Time
from worker.records import DECIMALS, decimal_text


class Source(BaseModel):
    """A text that was retrieved for the answer."""

    id: SourceId | None = Field(None, description="Defaults to the source's position, from 0.")
    text: Text
    url: Label | None = None
    title: Label | None = None
    provider: Name | None = Field(None, description="Who is paid. Defaults to the URL's domain.")

    @field_validator("text")
    @classmethod
    def _has_text(cls, text: str) -> str:
        if not text or text.isspace():
            raise ValueError("is empty; a source is judged by its text, and no URL is fetched")
        return text


class Revenue(BaseModel):
    """Money to split among the sources."""

    amount: Amount
    currency: CurrencyCode

    @property
    def units(self) -> int:
        return int(self.amount.scaleb(DECIMALS))


class AnswerEvent(BaseModel):
    """An answer that was served, with the sources that were retrieved for it."""

    id: Name = Field(description="Unique for the answer: it is posted once.")
    query: Text
    answer: Text
    sources: list[Source] = Field(fail_fast=True)
    occurred_at: Time | None = Field(None, description="Defaults to the Kafka record's time.")
    revenue: Revenue | None = None

    @field_validator("id")
    @classmethod
    def _has_id(cls, name: str) -> str:
        if not name:
            raise ValueError("is empty")
        return name

    @model_validator(mode="after")
    def _number_sources(self) -> Self:
        for position, source in enumerate(self.sources):
            if not source.id:
                source.id = str(position)
        return self

    @cached_property
    def content_id(self) -> str | None:
        """The id that it gets in a file, if it came with none in its body. The decoder sets it."""
        return None

    def dated(self, time: datetime) -> Self:
        """With a time that we filled in. That is not content: a resend may come with another."""
        dated = self.model_copy(update={"occurred_at": time})
        dated.content = self.content
        return dated

    @cached_property
    def content(self) -> bytes:
        """The event as JSON in one spelling. Ledgers hold its hash, so it must never change."""
        time, revenue = self.occurred_at, self.revenue
        return to_json(
            {
                "id": self.id,
                "query": self.query,
                "answer": self.answer,
                "occurred_at": time and time.isoformat(timespec="microseconds"),
                "revenue": revenue
                and {"amount": decimal_text(revenue.units), "currency": revenue.currency},
                "sources": [
                    {
                        "id": source.id,
                        "text": source.text,
                        "url": source.url or None,
                        "title": source.title or None,
                        "provider": source.provider or None,
                    }
                    for source in self.sources
                ],
            }
        )

    @cached_property
    def content_hash(self) -> bytes:
        return hashlib.sha256(self.content).digest()
