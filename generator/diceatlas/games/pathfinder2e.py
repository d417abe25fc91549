from diceatlas.games._base import Axis, Game, Setting

DEGREES = ("critical_failure", "failure", "success", "critical_success")


def result(setting: Setting, d20: int) -> str:
    margin = d20 + setting.rating - setting.difficulty
    degree = 3 if margin >= 10 else 2 if margin >= 0 else 1 if margin > -10 else 0
    if d20 == 20:
        degree = min(degree + 1, 3)
    if d20 == 1:
        degree = max(degree - 1, 0)
    return DEGREES[degree]


GAME = Game(
    key="pathfinder2e",
    name="Pathfinder 2e",
    aliases=("PF2e",),
    rule=(
        "Roll a d20 and add your modifier. Reaching the DC succeeds. Ten or more over it is a critical success, "
        "and ten or more under it a critical failure. A natural 20 then improves the result by one degree, and "
        "a natural 1 worsens it by one."
    ),
    rating=Axis("Modifier", range(-2, 36), 7),
    difficulty=Axis("Difficulty Class (DC)", range(5, 51), 18),
    results=DEGREES,
    first_success="success",
    dice=lambda variant, modifier: ["1d20"],
    result=result,
)
