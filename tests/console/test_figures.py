from datetime import date

import pytest

from worker.console.charts import chart
from worker.console.formats import brief, money, part_of, percent, web_link
from worker.records import UNIT, units_of


@pytest.mark.parametrize(
    ("amount", "currency", "shown"),
    [
        ("1234.565", "USD", "1,234.57"),
        ("-0.5", "USD", "−0.50"),
        ("0.002", "USD", "0.002"),
        ("0.012345", "USD", "0.0123"),
        ("0.000000001", "USD", "0.000000001"),
        ("0.4", "JPY", "0.4"),
        ("1500.4", "JPY", "1,500"),
        ("999999999999999.994", "IDR", "999,999,999,999,999.99"),
    ],
)
def test_money_is_rounded_exactly_and_never_to_nothing(amount, currency, shown):
    assert money(units_of(amount), currency) == shown


def test_parts_and_axes():
    assert [part_of(units_of(a), units_of("0.004")) for a in ("0", "0.001")] == [
        "0.000000",
        "0.001000",
    ]
    assert [percent(1, 3), percent(-1), percent(5, 0)] == ["33.3%", "0.0%", "0.0%"]
    assert [brief(n * UNIT) for n in (0, 500, 1500, 2 * 10**6)] == ["0", "500", "1.5k", "2M"]


def test_only_web_addresses_become_links():
    assert web_link(" HTTPS://Acme.example/a b") == "https://acme.example/a%20b"
    for url in ("javascript:x()", " java\nscript:x()", "data:text/html,x", "//a.example", "", None):
        assert web_link(url) is None


def test_bars_stack_and_longer_spans_get_wider_bars():
    first = date(2026, 1, 1)
    series = [{first: 30, date(2026, 1, 2): -5}, {first: 10}]
    daily = chart(series, first, date(2026, 1, 2))
    assert [bar.blocks for bar in daily.bars] == [[(50, 150), (0, 50)], [(200, 0), (200, 0)]]
    assert daily.grid == [(0, 200), (10, 150), (20, 100), (30, 50), (40, 0)]
    for last, label in [(date(2026, 12, 31), "29 Dec 2025"), (date(2028, 1, 1), "Jan 2026")]:
        bar = chart(series, first, last).bars[0]
        assert (bar.label, bar.values) == (label, [25, 10])
