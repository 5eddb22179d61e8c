"""Tables as spreadsheets save and open them."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import islice, product
from pathlib import Path

from dateutil import parser

from worker.errors import Refused
from worker.settlement.money import read_amount

MAX_BYTES = 32 * 2**20
_SEPARATORS = ",;\t|"
_TITLE_ROWS = 50
_GROUPED = re.compile(r"\d{1,3}(?:([,.' ])\d{2,3})(?:\1\d{2,3})*(?<=\d{3})(?:(?!\1)[,.]\d+)?")
_SYMBOL = re.compile(r"^[$€£¥₹] ?| ?[$€£¥₹]$")  # of a cell's format
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# Opened with semicolons or tabs as the separator, a formula may start in mid-cell.
_BEFORE_A_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[\s"]*[-=+@＝＋－＠])')


class Table:
    """The rows under the first row that holds all the `required` column names."""

    def __init__(self, file: Path, required: Sequence[str]) -> None:
        text = _text_of(file)
        for separator in _SEPARATORS:
            self._separator, self._rows = separator, _numbered_rows(text, separator)
            try:
                for number, cells in islice(self._rows, _TITLE_ROWS):
                    self.header_row = number
                    self.columns = [re.sub(r"[\s_-]+", "_", cell.lower()) for cell in cells]
                    if set(required) <= set(self.columns):
                        return
            except Refused:  # quotes that only another separator makes sense of
                continue
        raise Refused(f"{file.name} has no header row with the columns {', '.join(required)}")

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number, as a spreadsheet shows it, and its cells that are not blank."""
        for number, cells in self._rows:
            if any(cells[len(self.columns) :]):
                raise Refused(f"row {number} has more cells than the header; is a quote missing?")
            if named := {
                name: cell for name, cell in zip(self.columns, cells, strict=False) if cell
            }:
                yield number, named

    def amount(self, cell: str) -> int:
        digits = _SYMBOL.sub("", " ".join(cell.split()).replace("’", "'"))
        if re.fullmatch(r"[1-9]\d{0,2}[,.]\d{3}", digits):
            # A spreadsheet that separates by commas has the point as its decimal sign.
            if "," in digits or self._separator != ",":
                raise Refused("may or may not be in thousands; write it as 1000 or 1.00")
        elif not digits.startswith("0") and (grouped := _GROUPED.fullmatch(digits)):
            digits = digits.replace(grouped[1], "")
        return read_amount(digits.replace(",", "."))


def read_moment(cell: str) -> date | datetime:
    """A day, or a time. Only what can be read in one way."""
    if re.match(r"\d{4}[-/.]\d\d?[-/.]\d|\d{8}$", cell):
        orders = [(False, True)]
    elif re.match(r"\d\d?\.\d\d?\.\d{4}", cell):
        orders = [(True, False)]
    else:
        orders = [(False, False), (True, False)]
    # A part that the cell lacks is taken from the default, so two defaults show it.
    defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    try:
        readings = {
            parser.parse(
                cell, default=default, dayfirst=day_first, yearfirst=year_first, tzinfos=_utc_only
            )
            for default, (day_first, year_first) in product(defaults, orders)
        }
    except (ValueError, OverflowError):
        raise Refused("is not a date; write it as 2026-01-31") from None
    if len(readings) > 1 or not re.search(r"\d{4}", cell):
        raise Refused("can be read as more than one date; write it as 2026-01-31")
    moment = readings.pop()
    # A spreadsheet adds 00:00 to a day.
    is_day = moment.tzinfo is None and moment.time() == datetime.min.time()
    return moment.date() if is_day else moment


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front."""
    return csv_of_inert([inert(cell) for cell in row] for row in rows)


def csv_of_inert(rows: Iterable[Sequence[object]]) -> str:
    """For rows in which all text from outside has been through `inert`."""
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def inert(cell: object) -> str:
    text = "" if cell is None else str(cell)
    is_plain = text[:1].isalnum() and ";" not in text and text.isprintable()
    if is_plain or _NUMBER.fullmatch(text):
        return text
    return _BEFORE_A_FORMULA.sub(r"\1'", text)


def _utc_only(name: str | None, offset_s: int | None) -> int | None:
    if name and offset_s is None:
        raise ValueError("a zone's abbreviation has several meanings")
    return offset_s


def _text_of(file: Path) -> str:
    with file.open("rb") as stream:
        raw = stream.read(MAX_BYTES + 1)
    if len(raw) > MAX_BYTES:
        raise Refused(
            f"{file.name} is over the limit of {MAX_BYTES // 2**20} MiB; import it in parts"
        )
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Refused(f'{file.name} is not UTF-8 at line {line}; save it as "CSV UTF-8"') from None


def _numbered_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline="")
    number = 0
    try:
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        for number, cells in enumerate(rows, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise Refused(f"row {number + 1} is not valid CSV: {error}") from None
