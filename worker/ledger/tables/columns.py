"""The types and columns that the tables share."""

from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, Identity, MetaData, Numeric, Text

metadata = MetaData()

# Byte order: the same on every server, and it outlives an upgrade of the C library.
Name = Text(collation="C")
Money = Numeric(38, 0)
Time = DateTime(timezone=True)


def required(name: str, type_: Any, **options: Any) -> Column[Any]:
    return Column(name, type_, nullable=False, **options)


def key(name: str, type_: Any) -> Column[Any]:
    return Column(name, type_, primary_key=True, autoincrement=False)


def serial() -> Column[Any]:
    return Column("id", BigInteger, Identity(always=True), primary_key=True)


def posting_key() -> Column[Any]:
    # A trigger stands in for the foreign key, and also keeps new rows off old postings.
    return key("posting_id", BigInteger)
