"""Printing. Text from events stays text: it cannot move the cursor or forge a line."""

import re
import sys
from collections.abc import Iterable, Mapping, Sequence

from pydantic_core import to_json
from rich.cells import cell_len

from worker.records import decimal_text

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def complain(message: str) -> None:
    print(message, file=sys.stderr)


def report(origin: str, cause: str) -> None:
    complain(f"{plain(origin)}: {cause}")


def print_json(value: object) -> None:
    """One line, in UTF-8 whatever the locale."""
    print_bytes(to_json(value) + b"\n")


def print_bytes(content: bytes) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def money(amounts: Mapping[str, int]) -> str:
    return ", ".join(f"{decimal_text(amount)} {currency}" for currency, amount in amounts.items())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], indent: str = "") -> None:
    """Nothing is cut or wrapped, so a name can be copied or searched for."""
    lines = [[plain(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True))
        print(indent + "  ".join(cells).rstrip())


def print_records(
    records: Sequence[Mapping[str, object]], columns: Sequence[str], as_json: bool
) -> None:
    """Whole as JSON, or these columns as a table."""
    if as_json:
        print_json(records)
    else:
        print_table(columns, ([_cell(record[name]) for name in columns] for record in records))


def _cell(value: object) -> object:
    return ", ".join(value) if isinstance(value, list) else "yes" if value is True else value or ""
