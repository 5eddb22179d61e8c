"""Which sources play as one: a provider's pages, and copies of one text."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations

from worker.credit.sketch import Sketch


def number_players(
    providers: Sequence[str], texts: Sequence[str], scores: Sequence[Sequence[int]]
) -> list[int]:
    """A number for each source. An unidentified source has "" as its provider.

    Copies join the player of one of their providers. The providers themselves are not merged,
    or a site that copies two rivals would make them share one portion.
    """
    owners = [
        (name, "" if name else texts[at], -1 if name else at) for at, name in enumerate(providers)
    ]
    playing = [at for at, own in enumerate(scores) if any(own)]
    rivals = len({owners[at] for at in playing}) > 1
    if not (copies := _copies(texts, playing) if rivals else []):
        return numbered(owners)

    in_copies = {at for group in copies for at in group}
    copied = Counter(owners[at] for at in in_copies)
    plays_anyway: defaultdict[object, set[int]] = defaultdict(set)
    for at in set(playing) - in_copies:
        plays_anyway[owners[at]] |= _supported(scores[at])
    players = owners.copy()
    for group in copies:
        points = set().union(*(_supported(scores[at]) for at in group))
        # Best is a provider that plays for these key points anyway; worst, one that copies much.
        host = min(
            (owners[at] for at in group),
            key=lambda owner: (-len(plays_anyway[owner] & points), copied[owner], owner),
        )
        for at in group:
            players[at] = host
    return numbered(players)


def numbered(labels: Iterable[Hashable]) -> list[int]:
    """Equal labels get the same number, from 0 in the order that they first appear."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(label, len(numbers)) for label in labels]


def _supported(scores: Sequence[int]) -> set[int]:
    return {column for column, score in enumerate(scores) if score}


def _copies(texts: Sequence[str], positions: list[int]) -> list[set[int]]:
    sketches = {at: Sketch(texts[at]) for at in positions}
    groups = {at: {at} for at in positions}
    for one, other in combinations(positions, 2):
        if groups[one] is not groups[other] and sketches[one].resembles(sketches[other]):
            joined = groups[one] | groups[other]
            groups.update(dict.fromkeys(joined, joined))
    return [group for at, group in groups.items() if len(group) > 1 and at == min(group)]
