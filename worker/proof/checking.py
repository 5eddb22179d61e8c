"""A publisher's check of a statement against its evidence and the operator's public key."""

from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic_core import from_json

from worker.errors import Refused
from worker.proof.hashes import climb, commitment, leaf_hash
from worker.proof.recount import recount
from worker.proof.signing import is_signed, signed_form
from worker.proof.statement import (
    DERIVED,
    FORMAT,
    ITEMISED,
    balances_of,
    follows_the_pools,
    item_of,
    url_lines,
)
from worker.records import units_of

_BOM = b"\xef\xbb\xbf"


def check_statement(
    raw: bytes, evidence: Iterable[bytes], public_key: bytes
) -> tuple[dict[str, Any], int]:
    """The statement, and how many postings stand behind it. Raises Refused at the first fault."""
    with _reading("the statement", "a statement in JSON"):
        statement = _parse(raw)
        _check_signature(statement, public_key)
    tally = _Tally(statement)
    for number, line in enumerate(evidence, 1):
        if line.strip():
            with _reading(f"evidence line {number}", "a line of evidence"):
                tally.add(_parse(line))
    with _reading("the statement", "a statement in JSON"):
        tally.compare()
        _check_arithmetic(statement)
    return statement, tally.postings


class _Tally:
    """What the evidence adds up to."""

    def __init__(self, statement: dict[str, Any]) -> None:
        self._statement = statement
        self._last_posting = 0
        self._lines: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        self._urls: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        self._items: list[dict[str, Any]] = []
        self.postings = 0

    def add(self, line: dict[str, Any]) -> None:
        statement, shown, part = self._statement, line["shown"], line["part"]
        root = climb(leaf_hash(shown, line["commitments"]), line["path"])
        _require(root.hex() == statement["root"], "is not among the postings that were signed")
        _require(commitment(line["salt"], part) in line["commitments"], "has been changed")
        own = [statement["account_kind"], statement["provider"]]
        _require(part["account"] == own, "is another provider's")
        _require(shown["month"] == statement["month"], "is of another month")
        _require(shown["posting"] > self._last_posting, "stands twice, or out of order")
        self._last_posting = shown["posting"]
        self.postings += 1

        credits, amount, currency = int(part["credits"]), int(part["amount"]), part["currency"]
        key = (shown["kind"], shown["earned_in"], currency)
        self._lines[key].update(postings=1, credits=credits, amount=amount)
        if shown["kind"] in ITEMISED:
            self._items.append(item_of(shown, statement["provider"], amount, currency))
        if shown["answer"] is not None:
            due = self._recounted(shown["game"], part)
            _require(due == (credits, amount), "does not pay the share that its scores give")

    def _recounted(self, game: Any, part: dict[str, Any]) -> tuple[int, int]:
        split = recount(game)
        rows = {source[0]: row for row, source in enumerate(game["sources"])}
        credits = amount = 0
        for position, url, sign in part["sources"]:
            row = rows[position]
            own = {"credits": sign * split.credits[row], "amount": sign * split.amounts[row]}
            self._urls[url, game["currency"]].update(own)
            credits, amount = credits + own["credits"], amount + own["amount"]
        return credits, amount

    def compare(self) -> None:
        statement = self._statement
        stated = {
            (line["kind"], line["earned_in"], line["currency"]): Counter(
                postings=line["postings"],
                credits=units_of(line["credits"]),
                amount=units_of(line["amount"]),
            )
            for line in statement["lines"]
        }
        _require(stated == self._lines, "is not the sum of this evidence; is the file whole?")
        urls = url_lines((*key, own["credits"], own["amount"]) for key, own in self._urls.items())
        _require(statement["urls"] == urls, "lists URLs that do not follow from the evidence")
        _require(statement["items"] == self._items, "lists items that the evidence does not hold")


def _check_signature(statement: dict[str, Any], public_key: bytes) -> None:
    _require(statement["format"] == FORMAT, "is in a format that this version does not know")
    _require(statement["closed"], "is of an open month, and is not signed")
    _require(b64decode(statement["public_key"]) == public_key, "was signed with another key")
    signed = {name: value for name, value in statement.items() if name not in DERIVED}
    signature = b64decode(signed.pop("signature"), validate=True)
    _require(
        is_signed(signed_form(signed), signature, public_key), "has changed since it was signed"
    )


def _check_arithmetic(statement: dict[str, Any]) -> None:
    openings = {row["currency"]: units_of(row["opening"]) for row in statement["balances"]}
    due = balances_of(statement["month"], openings, statement["lines"])
    _require(all(statement[name] == due[name] for name in due), "does not add up")
    _require(follows_the_pools(statement), "does not pay its credits' part of a pool")


def _parse(raw: bytes) -> dict[str, Any]:
    return dict(from_json(raw.removeprefix(_BOM)))


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Refused(otherwise)


@contextmanager
def _reading(what: str, shape: str) -> Iterator[None]:
    try:
        yield
    except Refused as fault:
        raise Refused(f"{what} {fault}") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
        raise Refused(f"{what} is not {shape}, as `maxshapley statement` writes it") from None
