"""One answer's credit and revenue, divided among its sources."""

from collections.abc import Sequence
from itertools import groupby

from worker.credit.allocation import divide
from worker.credit.players import numbered
from worker.credit.shapley import shapley_values
from worker.records import Contribution, Policy, Split


def split(
    sources: Sequence[Contribution], weights: Sequence[int], revenue: int, policy: Policy
) -> Split:
    players = numbered(source.player for source in sources)
    providers = numbered(
        (source.player, source.account.name or position) for position, source in enumerate(sources)
    )
    values, denominator = shapley_values(
        [source.scores for source in sources], weights, [players, providers], policy.corroboration
    )
    return divide(values, denominator, _by_account(sources), revenue, policy.unsupported)


def _by_account(sources: Sequence[Contribution]) -> list[list[int]]:
    """Each account's positions, in an order that does not depend on the event's."""
    keys = [(s.account, s.digest, s.url or "", s.source_id) for s in sources]
    positions = sorted(range(len(sources)), key=keys.__getitem__)
    return [list(own) for _, own in groupby(positions, key=lambda position: keys[position][0])]
