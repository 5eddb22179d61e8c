"""A posting as a leaf: what any payee of it may see, and a commitment to each part that is private.

Seals hold these hashes, so the result for a stored posting must never change.
"""

from hashlib import shake_128
from typing import Any, NamedTuple

from worker.ledger.sheets import Sheet
from worker.proof.hashes import commitment, leaf_hash
from worker.proof.recount import Game
from worker.records import JUDGED, Act

_SALT_CHARS = 32


class Leaf(NamedTuple):
    hash: bytes
    shown: dict[str, Any]
    commitments: list[str]
    parts: list[dict[str, Any]]  # one for each payee, in the order of the first commitments
    salts: list[str]


def game_of(sheet: Sheet) -> Game | None:
    head: Any = sheet.head
    if head.judged is None:
        return None
    accounts: dict[object, int] = {}
    owners: dict[object, int] = {}
    return {
        "revenue": head.revenue,
        "currency": head.currency,
        "judge": [head.judge_name, head.judge_version],
        "unsupported": head.policy,
        "corroboration": head.corroboration,
        "weights": head.weights,
        "sources": [
            (
                position,
                accounts.setdefault((kind, name), len(accounts)),
                player,
                owners.setdefault((player, name or position), len(owners)),
                scores,
            )
            for kind, name, _, _, _, position, player, scores, _, _, _ in sheet.sources
        ],
    }


def leaf_of(sheet: Sheet, game: Game | None, secret: bytes, text_sum: bytes) -> Leaf:
    head = sheet.head
    shown = {
        "posting": head.id,
        "kind": head.kind,
        "month": head.month,
        "earned_in": head.earned_in or head.month,
        "corrects": head.corrects,
        # Any other reason may name a rival.
        "reason": head.reason if head.kind == Act.ADJUSTMENT else None,
        "answer": head.answer_id,
        "occurred_at": head.occurred_at,
        "game": game,
    }
    shares = _shares(sheet)
    parts = [
        {
            "account": [kind, name],
            "credits": credits,
            "amount": amount,
            "currency": currency,
            "sources": shares.get((kind, name), []),
        }
        for kind, name, credits, amount, currency in sheet.entries
        if name
    ]
    hidden = (head.earned_in, head.reason, head.posted_at, head.content_hash, head.unsupported)
    rows = ([(*row,) for row in own] for own in (sheet.sources, sheet.entries, sheet.moves))
    rest = [*hidden, head.usage, text_sum.hex(), *rows]
    stream = shake_128(secret + b"%d" % head.id).hexdigest(_SALT_CHARS // 2 * (len(parts) + 1))
    salts = [stream[at : at + _SALT_CHARS] for at in range(0, len(stream), _SALT_CHARS)]
    commitments = list(map(commitment, salts, [*parts, rest]))
    return Leaf(leaf_hash(shown, commitments), shown, commitments, parts, salts)


def _shares(sheet: Sheet) -> dict[tuple[str, str], list[tuple[int, str, int]]]:
    """For each account: a source's position, its URL, and 1 if its share is got or -1 if given."""
    shares: dict[tuple[str, str], list[tuple[int, str, int]]] = {}
    if sheet.head.kind in JUDGED:
        for source in sheet.sources:
            shares.setdefault(source[:2], []).append((source.position, source.url, 1))
    else:
        urls = {source.position: source.url for source in sheet.sources}
        for move in sheet.moves:
            for account, sign in ((move[2:4], -1), (move[4:6], 1)):
                share = (move.position, urls.get(move.position, ""), sign)
                shares.setdefault(account, []).append(share)
    return shares
