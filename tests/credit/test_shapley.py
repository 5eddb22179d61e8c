from fractions import Fraction
from itertools import permutations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from worker.credit.shapley import shapley_values

# Few distinct values, so that ties are common; and any value.
SCORES = st.sampled_from([0, 0, 2500, 10_000]) | st.integers(0, 10_000)


@st.composite
def games(draw, most_sources=6):
    weights = draw(st.lists(st.integers(1, 1000), min_size=1, max_size=3))
    row = st.lists(SCORES, min_size=len(weights), max_size=len(weights))
    return draw(st.lists(row, min_size=1, max_size=most_sources)), weights


def values(*arguments, **options):
    numerators, denominator = shapley_values(*arguments, **options)
    return [Fraction(numerator, denominator) for numerator in numerators]


def worth(present, scores, weights, players=None, corroboration=(1,)):
    total = 0
    for column, weight in enumerate(weights):
        best = {}
        for at in present:
            player = players[at] if players else at
            best[player] = max(best.get(player, 0), scores[at][column])
        ranked = sorted(best.values(), reverse=True)
        total += weight * sum(a * score for a, score in zip(corroboration, ranked, strict=False))
    return Fraction(total, sum(weights) * sum(corroboration))


def arrivals(members, groupings):
    """Every order of arrival in which each group's members come together."""
    if not groupings:
        return list(permutations(members))
    labels = {groupings[0][at] for at in members}
    groups = [[at for at in members if groupings[0][at] == label] for label in labels]
    return [
        sum(parts, ())
        for ordered in permutations(groups)
        for parts in product(*(arrivals(group, groupings[1:]) for group in ordered))
    ]


def enumerated(scores, weights, groupings=(), corroboration=(1,)):
    orders = arrivals(range(len(scores)), groupings)
    game = (scores, weights, groupings[0] if groupings else None, corroboration)
    totals = [0] * len(scores)
    for order in orders:
        before = 0
        for position, at in enumerate(order):
            after = worth(order[: position + 1], *game)
            totals[at] += after - before
            before = after
    return [Fraction(total, len(orders)) for total in totals]


def test_each_step_is_shared_by_those_that_reach_it():
    assert values([[3], [7], [10]], [1]) == [1, 3, 6]


@given(games(most_sources=5))
def test_equals_enumeration(game):
    assert values(*game) == enumerated(*game)


@given(games(most_sources=5), st.data())
def test_groups_equal_enumeration_of_the_owen_value(game, data):
    labels = st.lists(st.integers(0, 2), min_size=len(game[0]), max_size=len(game[0]))
    players = data.draw(labels)
    providers = [3 * player + own for player, own in zip(players, data.draw(labels), strict=True)]
    for groupings in ([players], [players, providers]):
        assert values(*game, groupings) == enumerated(*game, groupings)


@given(games(most_sources=5), st.lists(st.integers(1, 9), min_size=1, max_size=4), st.data())
def test_corroboration_equals_enumeration(game, corroboration, data):
    corroboration.sort(reverse=True)
    players = data.draw(st.lists(st.integers(0, 3), min_size=len(game[0]), max_size=len(game[0])))
    assert values(*game, [players], corroboration) == enumerated(*game, [players], corroboration)


@given(games(most_sources=40))
def test_efficiency(game):
    assert sum(values(*game)) == worth(range(len(game[0])), *game)


@given(games(most_sources=40))
def test_symmetry(game):
    scores, weights = game
    first, *_, twin = values([*scores, scores[0]], weights)
    assert first == twin


@given(games(most_sources=40))
def test_a_null_player_gets_nothing_and_moves_nothing(game):
    scores, weights = game
    assert values([[0] * len(weights), *scores], weights) == [0, *values(scores, weights)]


@given(games(most_sources=40))
def test_additivity_over_key_points(game):
    scores, weights = game
    alone = [values([[row[column]] for row in scores], [1]) for column in range(len(weights))]
    assert values(scores, weights) == [
        sum(weight * part for weight, part in zip(weights, parts, strict=True)) / sum(weights)
        for parts in zip(*alone, strict=True)
    ]


def test_two_hundred_sources_stay_exact():
    scores = [[50 * (at + 1)] for at in range(200)]
    assert values(scores, [1])[-1] == sum(Fraction(50, reaching) for reaching in range(1, 201))


@pytest.mark.parametrize("heaviest", [1, 2**20, 2**40, 2**62])
@pytest.mark.parametrize("sources_each", [1, 4, 40])
def test_the_highest_scores_and_weights_do_not_overflow(heaviest, sources_each):
    players = [at // sources_each for at in range(200)]
    shares = values([[10_000, 10_000]] * 200, [heaviest, 1], [players], [10**7, 1])
    assert shares == [50] * 200
