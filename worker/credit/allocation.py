"""Dividing a whole number without losing or inventing a unit."""

from collections.abc import Sequence

from worker.records import FULL_SUPPORT, UNIT, Split


def allocate(total: int, weights: Sequence[int]) -> list[int]:
    """Parts in proportion to `weights` that sum to `total`, by largest remainder.

    Equal remainders favour the earlier weight, so callers pass them in an order of their own
    making, never in the order of arrival.
    """
    if total == 0:
        return [0] * len(weights)
    whole = sum(weights)
    if total < 0 or whole <= 0 or min(weights) < 0:
        raise ValueError("only a positive total can be split, by weights that are not all zero")
    divided = [divmod(total * weight, whole) for weight in weights]
    parts = [part for part, _ in divided]
    if left := total - sum(parts):
        for index in sorted(range(len(parts)), key=lambda index: -divided[index][1])[:left]:
            parts[index] += 1
    return parts


def divide(
    values: list[int], denominator: int, accounts: list[list[int]], revenue: int, unsupported: str
) -> Split:
    """One credit and the revenue, each rounded once from the sources' exact values.

    `accounts` lists each account's sources, in the order that settles ties.
    """
    kept = denominator * FULL_SUPPORT - sum(values)
    credits = _among(accounts, UNIT, values, kept)
    unsupported_credits = UNIT - sum(credits)
    if unsupported == "redistribute" and any(values):
        kept = 0
        credits = _among(accounts, UNIT, values, kept)
    return Split(credits, _among(accounts, revenue, values, kept), unsupported_credits)


def _among(accounts: list[list[int]], total: int, values: list[int], kept: int) -> list[int]:
    # Among accounts first, so that more pages never win a provider more odd units.
    owed = [[values[position] for position in own] for own in accounts]
    *earned, _ = allocate(total, [*map(sum, owed), kept])
    parts = [0] * len(values)
    for own, own_values, own_total in zip(accounts, owed, earned, strict=True):
        if len(own) == 1:
            parts[own[0]] = own_total
        else:
            for position, part in zip(own, allocate(own_total, own_values), strict=True):
                parts[position] = part
    return parts
