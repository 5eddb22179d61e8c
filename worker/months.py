"""Months, each held as its first day."""

import re
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from worker.errors import Refused

FIRST_MONTH = date(2000, 1, 1)


def month_of(moment: datetime, zone: ZoneInfo) -> date:
    return moment.astimezone(zone).date().replace(day=1)


def month_after(month: date) -> date:
    return (month + timedelta(days=31)).replace(day=1)


def start_of(day: date, zone: ZoneInfo) -> datetime:
    return datetime.combine(day, time(), zone)


def month_text(month: date) -> str:
    return f"{month:%Y-%m}"


def read_month(text: str) -> date:
    if not (found := re.fullmatch(r"(2\d{3})[-/](0?[1-9]|1[0-2])", text.strip(), re.ASCII)):
        raise Refused("write the month as 2026-01")
    return date(int(found[1]), int(found[2]), 1)
