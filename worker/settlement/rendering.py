"""A statement as JSON, CSV or a page to print. The same statement gives the same bytes."""

import json
from collections.abc import Iterator
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from worker.proof.statement import COLUMNS
from worker.records import Act, units_of
from worker.settlement.money import money_text
from worker.settlement.spreadsheet import csv_text
from worker.settlement.summaries import Summary

_WORDS: dict[str, str] = {
    Act.ANSWER: "Answers",
    Act.REJUDGEMENT: "Answers judged again",
    Act.RETRACTION: "Their earlier judgements, taken back",
    Act.REVERSAL: "Answers reversed",
    Act.CLAIM: "Held earnings, claimed",
    Act.ADJUSTMENT: "Adjustment",
    Act.POOL: "Share of the pool",
    Act.PAYOUT: "Payout",
    Act.RETURNED: "Payout failed and returned",
}
_FIRST = ("provider", "name", "month", "closed", "credits", "balances", "lines", "pool", "items")


def render(statement: Summary, form: str) -> bytes:
    if form == "json":
        in_order = {name: statement[name] for name in _FIRST} | statement
        return json.dumps(in_order, ensure_ascii=False).encode() + b"\n"
    if form == "csv":
        return csv_text(_rows(statement)).encode()
    return _page().render(statement, words=_WORDS, columns=COLUMNS).encode()


def _rows(statement: Summary) -> Iterator[tuple[object, ...]]:
    yield "section", "description", "credits", "amount", "currency"
    for name in ("provider", "name", "month", "closed", "signature"):
        yield "statement", f"{name}: {statement.get(name, 'none')}", "", "", ""
    for balance in statement["balances"]:
        for name in COLUMNS:
            yield "balance", name, "", balance[name], balance["currency"]
    for line in statement["lines"]:
        about = f"{_WORDS[line['kind']]}, {line['earned_in']}"
        yield "line", about, line["credits"], line["amount"], line["currency"]
    for item in statement["items"]:
        yield (
            "item",
            f"{_WORDS[item['kind']]}: {item['about']}",
            "",
            item["amount"],
            item["currency"],
        )
    for url in statement["urls"]:
        yield "url", url["url"], url["credits"], url["amount"], url["currency"]


@cache
def _page() -> Template:
    pages = Environment(
        loader=PackageLoader("worker.settlement"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    pages.filters["money"] = lambda text, code: money_text(units_of(text), code) if code else ""
    return pages.get_template("statement.html")
