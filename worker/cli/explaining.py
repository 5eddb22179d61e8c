"""Who earned what of one answer, and why."""

from typing import Any

from worker.cli.output import money, plain, print_table
from worker.ledger.reading import ERASED, Posted
from worker.records import FULL_SUPPORT, UNIT, Entry, Span, decimal_text

# The stored event as JSON values, or None once it has been erased.
Event = dict[str, Any] | None

_PASSAGE_CHARS = 300


def explain(posted: Posted, event: Event, passage_chars: int = _PASSAGE_CHARS) -> None:
    credited = posted.credited
    print(f"Answer {plain(credited.answer_id)}")
    for name in ("query", "answer"):
        print(f"  {name + ':':8}{plain(event[name]) if event else ERASED}")
    print()
    for column, point in enumerate(credited.key_points):
        weight = credited.weights[column] / sum(credited.weights)
        print(f"  {column + 1}. {plain(point)} (weight {weight:.2f})")
        for row, source in enumerate(credited.contributions):
            if span := source.evidence[column]:
                words = " ".join(_passage(event, row, span).split())
                passage = words[:passage_chars] + ("..." if words[passage_chars:] else "")
                name = source.account.name or f"source {source.source_id}"
                score = source.scores[column] / FULL_SUPPORT
                print(f'     {score:.2f} {plain(name)}: "{plain(passage)}"')
    print()
    _print_shares(posted)


def print_details(posted: Posted) -> None:
    credited = posted.credited
    print(f"\n  Posted to {posted.month:%Y-%m}; occurred at {credited.occurred_at.isoformat()}.")
    print(f"  Judge: {plain(credited.judge.name)}, version {credited.judge.version}.\n")
    _print_entries(posted.entries)
    for later in posted.corrections:
        print(
            f"\n  {later.kind.capitalize()}, posted to {later.month:%Y-%m}: {plain(later.reason)}\n"
        )
        _print_entries(later.entries)


def _print_entries(entries: list[Entry]) -> None:
    print_table(
        ["entry", "credits", "amount"],
        [
            (
                " ".join(entry.account).strip(),
                decimal_text(entry.credits),
                money({entry.currency: entry.amount} if entry.currency else {}),
            )
            for entry in entries
        ],
        indent="  ",
    )


def _print_shares(posted: Posted) -> None:
    credited, split = posted.credited, posted.credited.split
    lines = [
        (
            source.source_id,
            source.account.name or "(unidentified)",
            " ".join(f"{score / FULL_SUPPORT:.2f}" for score in source.scores),
            credit,
            amount,
        )
        for source, credit, amount in zip(
            credited.contributions, split.credits, split.amounts, strict=True
        )
    ]
    kept = (UNIT - sum(split.credits), credited.revenue - sum(split.amounts))
    lines.append(("", "(unsupported)", "", *kept))
    currency = credited.currency
    print_table(
        ["source", "provider", "support", "share", "amount" if currency else ""],
        [
            (*named, f"{credit / UNIT:6.1%}", money({currency: amount} if currency else {}))
            for *named, credit, amount in lines
        ],
        indent="  ",
    )


def _passage(event: Event, row: int, span: Span) -> str:
    return str(event["sources"][row]["text"][slice(*span)]) if event else ERASED
