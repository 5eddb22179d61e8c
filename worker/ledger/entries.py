"""What a credited answer puts in the books."""

from worker.records import FUNDING, OPERATOR, UNIT, Credited, Entry


def entries_of(credited: Credited) -> list[Entry]:
    """One entry for each account that moves, in the accounts' order. They sum to zero."""
    split = credited.split
    kept = (UNIT - sum(split.credits), credited.revenue - sum(split.amounts))
    if min(*kept, *split.credits, *split.amounts) < 0:
        raise ArithmeticError("an answer's sources were given more than the answer is worth")
    totals = {FUNDING: (-UNIT, -credited.revenue), OPERATOR: kept}
    for source, credit, amount in zip(
        credited.contributions, split.credits, split.amounts, strict=True
    ):
        credits_so_far, amount_so_far = totals.get(source.account, (0, 0))
        totals[source.account] = (credits_so_far + credit, amount_so_far + amount)
    return [
        Entry(account, credit, amount, credited.currency)
        for account, (credit, amount) in sorted(totals.items())
        if credit or amount
    ]
