"""A statement as JSON, CSV or a page to print. The same statement gives the same bytes."""

import json
from collections.abc import Iterator

import orjson
from markupsafe import Markup, escape

from worker.proof.statement import COLUMNS
from worker.records import Act
from worker.settlement.money import with_decimals
from worker.settlement.spreadsheet import csv_of_inert, csv_text, inert
from worker.settlement.statements import Statement
from worker.settlement.summaries import Summary
from worker.settlement.templating import templates_of

MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "html": "text/html"}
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
_TEMPLATES = templates_of("worker.settlement")


def _money(decimal: str, currency: str | None) -> str:
    return with_decimals(decimal, currency) if currency else ""


_TEMPLATES.filters["money"] = _money


def render(statement: Statement, form: str) -> bytes:
    fields, urls_json = statement
    if form == "json":
        head = json.dumps({name: fields[name] for name in _FIRST} | fields, ensure_ascii=False)
        return b"".join([head.removesuffix("}").encode(), b', "urls": ', urls_json, b"}\n"])
    urls = orjson.loads(urls_json)
    if form == "csv":
        return (csv_text(_rows(fields)) + _urls_csv(urls)).encode()
    page = _TEMPLATES.get_template("statement.html")
    return page.render(fields, url_rows=_urls_html(urls), words=_WORDS, columns=COLUMNS).encode()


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


# There may be tens of thousands of URLs. Their other cells are numbers and currency codes, so
# these two escape the URL alone.
def _urls_csv(urls: list[Summary]) -> str:
    return csv_of_inert(
        ("url", inert(row["url"]), row["credits"], row["amount"], row["currency"]) for row in urls
    )


def _urls_html(urls: list[Summary]) -> Markup:
    return Markup(
        "".join(
            f"  <tr><td>{escape(row['url'] or '(no URL was given)')!s}<td>{row['credits']}"
            f"<td>{_money(row['amount'], row['currency'])} {row['currency'] or ''}\n"
            for row in urls
        )
    )
