"""The sweep takes any FaceSource, and not only independent dice."""

from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb

import pytest

from diceatlas.maths.pools.graph import PoolInput, PoolStep, ScoreReading, StateReading
from diceatlas.maths.pools.operators import POOL_OPERATORS
from diceatlas.maths.pools.sources import DiceGroup, WeightedDie
from diceatlas.maths.pools.sweep import read_pools

DECK = Counter({1: 3, 2: 1, 3: 4, 5: 2, 6: 2})
HAND = PoolInput((0,))


class Hand:
    """Cards drawn from DECK without replacement. Its state is how many are still to be drawn."""

    faces = DECK.keys()

    def __init__(self, size):
        self.size, self.denominator = size, comb(DECK.total(), size)

    def begin(self, order, enough):
        self.order = order
        return self.size, 0

    def pop(self, state, place):
        copies, later = DECK[self.order[place]], sum(DECK[face] for face in self.order[place + 1 :])
        return [(n, state - n, comb(copies, n)) for n in range(max(state - later, 0), min(state, copies) + 1)]


def longest_run(cards):
    return max(n for card in cards for n in range(1, 7) if set(range(card, card + n)) <= set(cards))


def chances(counts, total):
    return {values: Fraction(ways, total) for values, ways in counts.items()}


TOTAL = ScoreReading(((HAND, lambda face: face),)), sum
MATCH = StateReading(PoolStep(POOL_OPERATORS["match"], (HAND,))), lambda cards: max(map(cards.count, cards))
STRAIGHT = StateReading(PoolStep(POOL_OPERATORS["straight"], (HAND,))), longest_run


@pytest.mark.parametrize("size", [1, 4, 12])
@pytest.mark.parametrize("readings", [[TOTAL], [MATCH], [STRAIGHT], [TOTAL, MATCH, STRAIGHT]])
def test_a_hand_of_cards_agrees_with_every_deal(size, readings):
    dealt = Counter(tuple(plain(cards) for _, plain in readings) for cards in combinations(DECK.elements(), size))
    assert chances(*read_pools([Hand(size)], [reading for reading, _ in readings])) == chances(dealt, dealt.total())


def test_cards_and_dice_can_meet_in_one_pool():
    d4 = DiceGroup(((1, WeightedDie(((4, 1), (3, 1), (2, 1), (1, 1)), 4)),))
    run = StateReading(PoolStep(POOL_OPERATORS["straight"], (PoolInput((0, 1)),)))
    dealt = Counter((longest_run([*cards, die]),) for cards in combinations(DECK.elements(), 3) for die in range(1, 5))
    assert chances(*read_pools([Hand(3), d4], [run])) == chances(dealt, dealt.total())
