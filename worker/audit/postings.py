"""What each kind of posting must be, whether it has been sealed or not."""

from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from worker.ledger.sheets import Sheet
from worker.months import FIRST_MONTH, month_after, month_of, month_text
from worker.proof.recount import Game, recount
from worker.records import FUNDING, JUDGED, OPERATOR, UNEARNED, UNIT, Act, Kind, Split
from worker.settlement.summaries import Closing

_MOVING = (Act.CLAIM, Act.REVERSAL, Act.RETRACTION)
# The kinds of account between which each of the other postings may move money.
_BETWEEN: dict[str, set[Kind]] = {
    Act.ADJUSTMENT: {Kind.FUNDING, Kind.PROVIDER},
    Act.POOL: {Kind.FUNDING, Kind.PROVIDER, Kind.UNCLAIMED},
    Act.PAYOUT: {Kind.PROVIDER, Kind.PAYOUT},
    Act.PAID: {Kind.PAYOUT, Kind.FUNDING},
    Act.RETURNED: {Kind.PAYOUT, Kind.FUNDING, Kind.PROVIDER},
    Act.CLOSING: set(),
    Act.EXPORT: set(),
}

_Totals = dict[tuple[str, str], tuple[int, int]]


class PostingRules:
    def __init__(self, closings: list[Closing], zone: ZoneInfo) -> None:
        self._zone = zone
        self._closed_by = [closing.posting_id for closing in closings]
        firsts = [FIRST_MONTH, *(month_after(closing.month) for closing in closings)]
        self._first_open = list(map(month_text, firsts))

    def faults(self, sheet: Sheet, game: Game | None) -> Iterator[str]:
        head = sheet.head
        first_open = self._first_open[bisect_left(self._closed_by, head.id)]
        due = (
            _month_at((head.occurred_at or "")[:16], self._zone)
            if head.kind == Act.ANSWER
            else head.earned_in
        )
        if head.month != max(due or "", first_open):
            yield "is posted to the wrong month"
        if head.kind in _BETWEEN:
            if not _is_a_transfer(sheet, _BETWEEN[head.kind]):
                yield "is not a transfer that this kind of posting makes"
        elif head.kind not in JUDGED and head.kind not in _MOVING:
            yield "is of no known kind"
        elif game is None:
            yield "its scores are missing"
        else:
            yield from _share_faults(sheet, game)


@lru_cache(maxsize=2**12)
def _month_at(minute: str, zone: ZoneInfo) -> str | None:
    try:
        return month_text(month_of(datetime.fromisoformat(f"{minute}Z"), zone))
    except (ValueError, OverflowError):
        return None


def _is_a_transfer(sheet: Sheet, kinds: set[Kind]) -> bool:
    return len(sheet.entries) == (2 if kinds else 0) and all(
        line.account_kind in kinds and line.credits == "0" for line in sheet.entries
    )


def _share_faults(sheet: Sheet, game: Game) -> Iterator[str]:
    head = sheet.head
    try:
        split = recount(game)
    except (ValueError, TypeError):
        yield "its scores or weights are not valid"
        return
    stored = [(source.credits, source.amount) for source in sheet.sources]
    due = list(zip(map(str, split.credits), map(str, split.amounts), strict=True))
    if stored != due or head.unsupported != split.unsupported:
        yield "its sources' credits do not follow from its scores"
        return
    totals = _totals(sheet, split, int(game["revenue"]))
    entries = [
        (*account, str(credits), str(amount), head.currency)
        for account, (credits, amount) in sorted(totals.items())
        if credits or amount
    ]
    if sheet.entries != entries:
        yield "its entries do not follow from its scores"


def _totals(sheet: Sheet, split: Split, revenue: int) -> _Totals:
    unearned = (UNIT - sum(split.credits), revenue - sum(split.amounts))
    shares = list(zip(split.credits, split.amounts, strict=True))
    totals: _Totals = {}
    gains: list[tuple[tuple[str, str], tuple[int, int]]] = []
    if sheet.head.kind in JUDGED:
        totals = {FUNDING: (-UNIT, -revenue), OPERATOR: unearned}
        gains += zip([source[:2] for source in sheet.sources], shares, strict=True)
    else:
        by_position = dict(zip([source.position for source in sheet.sources], shares, strict=True))
        by_position[UNEARNED] = unearned
        for move in sheet.moves:
            credits, amount = by_position.get(move.position, (0, 0))
            gains += [(move[2:4], (-credits, -amount)), (move[4:6], (credits, amount))]
    for account, (credits, amount) in gains:
        so_far = totals.get(account, (0, 0))
        totals[account] = (so_far[0] + credits, so_far[1] + amount)
    return totals
