from diceatlas.games._base import Axis, Game, Setting

MOST_DEFENDERS = 2


def result(setting: Setting, *dice: int) -> str:
    attack = sorted(dice[MOST_DEFENDERS:], reverse=True)
    defence = sorted(dice[: setting.difficulty], reverse=True)
    losses = sum(attacker > defender for attacker, defender in zip(attack, defence, strict=False))
    return f"defender_loses_{losses}"


GAME = Game(
    key="risk",
    name="Risk",
    rule=(
        "The attacker rolls up to three d6 and the defender up to two. The highest dice are compared, then the "
        "next highest if both sides have one. Each comparison costs its loser an army; the defender wins ties."
    ),
    rating=Axis("Attacking dice", range(1, 4), 3),
    difficulty=Axis("Defending dice", range(1, MOST_DEFENDERS + 1), 2),
    results=("defender_loses_0", "defender_loses_1", "defender_loses_2"),
    first_success=None,
    # The defender's dice come first; a lone defender ignores the second.
    dice=lambda variant, attackers: ["1d6"] * (MOST_DEFENDERS + attackers),
    result=result,
)
