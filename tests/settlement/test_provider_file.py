"""Reading the registry's file, which needs no database."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from worker.credit.registry import Match
from worker.errors import Refused
from worker.settlement.provider_file import read_providers

UTC_ZONE = ZoneInfo("UTC")
CLEAN = [
    ["provider", "name", "match", "valid_from", "valid_to", "minimum_payout", "iban"],
    ["acme", "Äcme, Inc.", "acme.com", "2026-01-15", "", "1250.5", "DE89370400440532013000"],
    ["acme", "", "blogs.org/acme", "", "2026-03-31", "", ""],
]


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def saved(rows, separator=",", end="\n"):
    return end.join(separator.join(f'"{c}"' if separator in c else c for c in row) for row in rows)


def with_cell(column, cell, separator=";"):
    rows = [list(row) for row in CLEAN]
    rows[1][CLEAN[0].index(column)] = cell
    return saved(rows, separator)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "p.csv").write_bytes(text.encode(encoding))
    file = read_providers(tmp_path / "p.csv", UTC_ZONE)
    return file.details, list(file.matches)


@pytest.mark.parametrize(
    "text",
    [
        saved(CLEAN),
        "\ufeff" + saved(CLEAN, ";", "\r\n"),
        saved(CLEAN, "\t", "\r"),
        "sep=;\nOur publishers, 2026;;\n;;\n"
        + saved([CLEAN[0], [""] * 7, *CLEAN[1:], [], [" "]], ";"),
        saved([[name.upper().replace("_", " ") for name in CLEAN[0]], *CLEAN[1:]]),
        saved([["notes", *row[::-1], ""] for row in CLEAN]),
        saved([*CLEAN, *CLEAN]),
        *(
            with_cell("valid_from", d)
            for d in ("15.01.2026", "1/15/2026", "15 Jan 2026", "2026/1/15 0:00")
        ),
        *(
            with_cell("minimum_payout", m)
            for m in ("1250,50", "1.250,50 €", "$1,250.50", "1 250,5")
        ),
        *(with_cell("match", m) for m in ("HTTPS://Acme.com/", "*.acme.com", " acme.com./* ")),
        with_cell("iban", "de89 3704 0044 0532 0130 00"),
    ],
)
def test_a_file_as_a_spreadsheet_saves_it_gives_the_clean_result(tmp_path, text):
    assert read(tmp_path, text) == (
        {"acme": {"name": "Äcme, Inc.", "minimum_payout": 1250_500_000_000, "iban": CLEAN[1][6]}},
        [
            Match("acme", "acme.com", "", utc(2026, 1, 15), None),
            Match("acme", "blogs.org", "/acme", None, utc(2026, 4, 1)),
        ],
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (with_cell("valid_from", "01/02/2026"), "row 2: valid_from .* more than one date"),
        (with_cell("valid_from", "Jan 2026"), "row 2: valid_from .* more than one date"),
        (with_cell("valid_from", "15/01/26"), "row 2: valid_from .* more than one date"),
        (with_cell("valid_from", "2026-13-01"), "row 2: valid_from .* not a date"),
        (with_cell("valid_from", "46037"), "row 2: valid_from"),
        (with_cell("valid_from", "2026-01-15 10:00 CST"), "row 2: valid_from .* not a date"),
        (with_cell("valid_to", "2026-01-13"), "row 2: valid_to is before"),
        (with_cell("minimum_payout", "1.250"), "row 2: minimum_payout .* thousands"),
        (with_cell("minimum_payout", "5k"), "row 2: minimum_payout"),
        (with_cell("minimum_payout", "5000 JPY"), "row 2: minimum_payout .* a number alone"),
        (with_cell("minimum_payout", "-5"), "row 2: minimum_payout .* negative"),
        (with_cell("iban", "DE89370400440532013001"), "row 2: iban .* not a valid IBAN"),
        (with_cell("provider", ""), "row 2: provider is empty"),
        (with_cell("name", "a\0b"), "row 2: name"),
        *(
            (with_cell("match", m), "row 2: match .* one provider")
            for m in ("co.uk", "github.io", "t.co", "10.0.0.1")
        ),
        *(
            (with_cell("match", m), "row 2: match .* one host")
            for m in ("a.com, b.com", "a.com/?u=1", "me@a.com")
        ),
        (saved([*CLEAN, ["acme", "Other", "x.com"]]), "row 4: name differs"),
        (saved(CLEAN) + ",,surplus", "row 3 has more cells"),
        (saved(CLEAN) + '\n"open,quote\nb,B,b.com', "row 4 is not valid CSV"),
        (saved(CLEAN).replace("valid_to", "valid_until"), "row 1: .* is it valid_to"),
        (saved(CLEAN).replace("iban", "match"), "row 1: the column match stands twice"),
        (saved(CLEAN[1:]), "no header row"),
        (saved(CLEAN[:1]), "no row under its header"),
    ],
)
def test_a_bad_or_ambiguous_file_names_the_row_and_the_cause(tmp_path, text, message):
    with pytest.raises(Refused, match=message):
        read(tmp_path, text)


def test_a_date_with_dots_has_its_day_first(tmp_path):
    assert read(tmp_path, with_cell("valid_from", "3.2.2026"))[1][0].valid_from == utc(2026, 2, 3)


def test_another_encoding_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(Refused, match='line 2; save it as "CSV UTF-8"'):
        read(tmp_path, saved(CLEAN), "cp1252")
