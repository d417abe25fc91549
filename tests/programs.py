"""AnyDice programs of the kinds that designers write, for the tests and the benchmark. `SIZE` scales each one."""

from typing import NamedTuple


class Case(NamedTuple):
    """A program, the size at which the tests run it, and the size that is timed."""

    text: str
    small: int
    size: int

    def at(self, size):
        return f"SIZE: {size}\n{self.text}"


CASES = {
    "Damage of several spells": Case(
        """
        output SIZEd6 + 4d8 + 5 named "storm"
        output (SIZE/2)d12 named "axe"
        output (SIZEd4 + SIZE) / 2 named "darts, halved"
        """,
        4,
        40,
    ),
    "Ability scores, ranked": Case(
        """
        SCORES: SIZE d [highest 3 of 4d6]
        loop PLACE over {1..SIZE} { output PLACE@SCORES named "score [PLACE]" }
        """,
        2,
        6,
    ),
    "Successes by pool size": Case(
        """loop N over {1..SIZE} { output [count {8..10, 10} in Nd10] - [count 1 in 2d10] named "[N] dice" }""", 3, 8
    ),
    "Best die, with criticals": Case(
        """
        function: outcome of ROLL:s {
          if 2@ROLL = 6 { result: 3 }
          result: (1@ROLL >= 4) + (1@ROLL = 6)
        }
        loop N over {1..SIZE} { output [outcome of Nd6] named "[N]d" }
        """,
        4,
        10,
    ),
    "Attacks against each armor": Case(
        """
        function: swing ROLL:n at ARMOR:n for DAMAGE:d {
          if ROLL = 20 { result: DAMAGE + DAMAGE + 4 }
          if ROLL > 1 & ROLL + 7 >= ARMOR { result: DAMAGE + 4 }
          result: 0
        }
        loop ARMOR over {10..10 + SIZE} {
          output 3d[swing [highest of d20 and d20] at ARMOR for 2d6] named "armor [ARMOR]"
        }
        """,
        0,
        12,
    ),
    "A trait die and a wild die": Case(
        """
        set "explode depth" to SIZE
        loop SIDES over {4, 6, 8, 10, 12} {
          output [highest of [explode dSIDES] and [explode d6]] / 4 named "d[SIDES]"
        }
        """,
        2,
        8,
    ),
    "Tens again, by recursion": Case(
        """
        function: again ROLL:n { if ROLL = 10 { result: 1 + [again d10] } result: ROLL >= 8 }
        loop N over {1..SIZE} { output Nd[again d10] named "[N] dice" }
        """,
        2,
        12,
    ),
    "Best two of mixed dice": Case(
        """
        function: best two of A:s and B:s and C:s { result: {1, 2}@[sort {A, B, C}] }
        output [best two of SIZEd6 and 2d8 and d12]
        """,
        1,
        3,
    ),
    "The largest set": Case(
        """
        function: largest set in ROLL:s {
          MOST: 0
          loop FACE over ROLL { MOST: [highest of MOST and ROLL = FACE] }
          result: MOST
        }
        output [largest set in SIZEd10]
        """,
        3,
        6,
    ),
    "Die against die, in order": Case(
        """
        function: A:s against B:s {
          LEAD: 0
          loop PLACE over {1..#A} { LEAD: LEAD + (PLACE@A > PLACE@B) - (PLACE@A < PLACE@B) }
          result: LEAD
        }
        output [SIZEd6 against SIZEd6]
        """,
        2,
        4,
    ),
    "Reroll the lowest": Case(
        """
        function: mend ROLL:s under LIMIT:n {
          if #ROLL@ROLL < LIMIT { result: {1..#ROLL - 1}@ROLL + d12 }
          result: ROLL
        }
        loop LIMIT over {2..7} { output [mend SIZEd12 under LIMIT] named "under [LIMIT]" }
        """,
        2,
        4,
    ),
    "Blows to bring it down": Case(
        """
        function: blows for HEALTH:n {
          if HEALTH <= 0 { result: 0 }
          result: 1 + [blows for HEALTH - (d6 + 2)]
        }
        output [blows for SIZE]
        """,
        8,
        26,
    ),
    "An action die against two": Case(
        """
        function: act ACTION:n plus STAT:n against CHALLENGE:s {
          result: [lowest of ACTION + STAT and 10] > CHALLENGE
        }
        loop STAT over {0..SIZE} { output [act d6 plus STAT against 2d10] named "+[STAT]" }
        """,
        1,
        9,
    ),
    "A grid of 96 chances": Case(
        """
        loop EXTRA over {0..SIZE} {
          loop TARGET over {3..18} { output [highest 3 of (3 + EXTRA)d6] >= TARGET named "[EXTRA] for [TARGET]" }
        }
        """,
        0,
        5,
    ),
    "Four dice, each by name": Case(
        """
        function: hope A:n fear B:n help C:n hinder D:n {
          if A = B { result: 3 }
          result: (A + B + C - D >= 14) * (1 + (A > B))
        }
        output [hope dSIZE fear dSIZE help d6 hinder d6]
        """,
        8,
        12,
    ),
    "Dice that cancel dice": Case(
        """
        function: best of ACTION:s less DANGER:s {
          loop FACE over {6, 5, 4, 3, 2, 1} { if (ACTION = FACE) > (DANGER = FACE) { result: FACE } }
          result: 0
        }
        output [best of SIZEd6 less 3d6]
        """,
        2,
        5,
    ),
}
