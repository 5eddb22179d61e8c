"""A registry file, read and checked row by row."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

from stdnum import bic, iban

from worker.credit.payees import page_of
from worker.credit.registry import Match, plain_path
from worker.errors import Refused
from worker.events.fields import UNPRINTABLE
from worker.months import start_of
from worker.settlement.spreadsheet import Table, read_moment

T = TypeVar("T")

_REQUIRED = ("provider", "name", "match")
# Left unread under a misspelt name, these would change who is paid.
_TERMS = ("valid_from", "valid_to", "minimum_payout")
_DATES = {"valid_from": "valid_from", "valid_to": "valid_until"}
_PAYEE = ("iban", "account_number", "bic", "email")
_MAX_CHARS = 256
_MAX_MATCH_CHARS = 1000
_YEARS = range(1900, 9999)


@dataclass(slots=True)
class ProviderFile:
    details: dict[str, dict[str, Any]] = field(default_factory=dict)  # by provider
    rows: dict[str, int] = field(default_factory=dict)  # where each provider first stands
    matches: dict[Match, int] = field(default_factory=dict)  # each with its row
    absent_dates: list[str] = field(default_factory=list)  # Match fields with no column
    ignored_columns: list[str] = field(default_factory=list)


def read_providers(file: Path, zone: ZoneInfo) -> ProviderFile:
    """Raises Refused, naming the row, the column and the cause."""
    table = Table(file, _REQUIRED)
    read = ProviderFile(ignored_columns=_ignored(table))
    read.absent_dates = [name for column, name in _DATES.items() if column not in table.columns]
    readers: dict[str, Callable[[str], object]] = {
        "name": lambda cell: _text(" ".join(cell.split())),
        "minimum_payout": partial(_minimum, table),
        "iban": partial(_checked, iban, "IBAN"),
        "bic": partial(_checked, bic, "BIC"),
        "account_number": _account_number,
        "email": _text,
    }
    for number, cells in table.rows():
        cell = partial(_cell, number, cells)
        if not (provider := cell("provider", _text)):
            raise Refused(f"row {number}: provider is empty")
        if [cells.get(name, "").lower() for name in _REQUIRED] == list(_REQUIRED):
            continue  # the header again, where two files were joined
        read.rows.setdefault(provider, number)
        details = read.details.setdefault(provider, {})
        for column in readers.keys() & cells.keys():
            value = cell(column, readers[column])
            if details.setdefault(column, value) != value:
                raise Refused(f"row {number}: {column} differs from an earlier row of {provider}")
        valid_from = cell("valid_from", partial(_moment, zone, timedelta(0)))
        valid_until = cell("valid_to", partial(_moment, zone, timedelta(days=1)))
        if valid_from and valid_until and valid_until <= valid_from:
            raise Refused(f"row {number}: valid_to is before valid_from")
        if where := cell("match", read_match):
            read.matches.setdefault(Match(provider, *where, valid_from, valid_until), number)
    if not read.details:
        raise Refused(f"{file.name} has no row under its header")
    return read


def read_match(text: str) -> tuple[str, str]:
    """The host and the path."""
    if len(text) > _MAX_MATCH_CHARS:
        raise Refused(f"is longer than {_MAX_MATCH_CHARS} characters")
    address = re.sub(r"^(https?://)?(\*?\.)?|/\*$", "", text.strip(), flags=re.IGNORECASE)
    if re.search(r"[\s?#*;|]|^[^/]*[,:@]", address):
        raise Refused("must be one host, with or without a path, such as example.com/blog")
    page = page_of(f"https://{address}")
    if not page or UNPRINTABLE.search(plain_path(page.path)):
        raise Refused("is not a site that one provider can own, such as example.com")
    return page.host, plain_path(page.path)


def _ignored(table: Table) -> list[str]:
    known = (*_REQUIRED, *_TERMS, *_PAYEE)
    missing = [name for name in _TERMS if name not in table.columns]
    for name in table.columns:
        if name in known and table.columns.count(name) > 1:
            raise Refused(f"row {table.header_row}: the column {name} stands twice")
        if name not in known and (meant := get_close_matches(name, missing, 1, 0.65)):
            raise Refused(f"row {table.header_row}: rename the column {name}; is it {meant[0]}?")
    return [name for name in table.columns if name and name not in known]


def _cell(number: int, cells: dict[str, str], column: str, read: Callable[[str], T]) -> T | None:
    try:
        return read(cells[column]) if column in cells else None
    except Refused as cause:
        raise Refused(f'row {number}: {column} "{cells[column][:80]}": {cause}') from None


def _text(cell: str) -> str:
    if len(cell) > _MAX_CHARS or UNPRINTABLE.search(cell):
        raise Refused(f"must be at most {_MAX_CHARS} characters, with no control character")
    return cell


def _minimum(table: Table, cell: str) -> int:
    if re.search("[A-Za-z]{3}", cell):
        raise Refused("must be a number alone, which counts in each currency")
    if (minimum := table.amount(cell)) < 0:
        raise Refused("is negative")
    return minimum


def _checked(standard: Any, name: str, cell: str) -> str:
    if not standard.is_valid(cell):
        raise Refused(f"is not a valid {name}")
    return str(standard.compact(cell))


def _account_number(cell: str) -> str:
    # A spreadsheet saves a long number as 1.23457E+11, and the digits are gone.
    if not re.fullmatch(r"[A-Za-z0-9 /-]{1,34}", cell):
        raise Refused("must be at most 34 letters and digits; save the column as text")
    return cell


def _moment(zone: ZoneInfo, days_length: timedelta, cell: str) -> datetime | None:
    """A day stands for its start, plus `days_length`. The year 9999 stands for no end."""
    moment = read_moment(cell)
    if moment.year not in _YEARS:
        if days_length and moment.year == _YEARS.stop:
            return None
        raise Refused(f"must lie in the years {_YEARS.start} to {_YEARS.stop - 1}")
    if isinstance(moment, datetime):
        return moment if moment.tzinfo else moment.replace(tzinfo=zone)
    return start_of(moment + days_length, zone)
