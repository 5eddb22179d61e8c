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
    parts, rests = [], []
    for weight in weights:
        part, rest = divmod(total * weight, whole)
        parts.append(part)
        rests.append(rest)
    if left := total - sum(parts):
        # A sort in reverse keeps equal ones in their order too.
        for index in sorted(range(len(parts)), key=rests.__getitem__, reverse=True)[:left]:
            parts[index] += 1
    return parts


def divide(
    values: list[int], denominator: int, accounts: list[list[int]], revenue: int, unsupported: str
) -> Split:
    """One credit and the revenue, each rounded once from the sources' exact values.

    `accounts` lists each account's sources, in the order that settles ties.
    """
    kept = denominator * FULL_SUPPORT - sum(values)
    owed = [values[own[0]] if len(own) == 1 else sum(values[at] for at in own) for own in accounts]

    def among(total: int, kept: int) -> list[int]:
        # Among accounts first, so that more pages never win a provider more odd units.
        parts = [0] * len(values)
        for own, earned in zip(accounts, allocate(total, [*owed, kept]), strict=False):
            if len(own) == 1:
                parts[own[0]] = earned
            else:
                for at, part in zip(own, allocate(earned, [values[at] for at in own]), strict=True):
                    parts[at] = part
        return parts

    credits = among(UNIT, kept)
    unsupported_credits = UNIT - sum(credits)
    if unsupported == "redistribute" and any(values):
        kept = 0
        credits = among(UNIT, kept)
    return Split(credits, among(revenue, kept), unsupported_credits)
