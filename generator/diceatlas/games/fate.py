from diceatlas.games._base import Axis, Game, Setting


def result(setting: Setting, dice: int) -> str:
    shifts = dice + setting.rating - setting.difficulty
    return "style" if shifts >= 3 else "success" if shifts >= 1 else "tie" if shifts == 0 else "failure"


GAME = Game(
    key="fate",
    name="Fate",
    aliases=("Fate Core", "Fate Accelerated"),
    rule=(
        "Roll four Fate dice, add your skill and take away the difficulty. Below 0 fails, 0 ties, 1 or 2 "
        "succeeds, and 3 or more succeeds with style. A tie succeeds at a minor cost, so it counts as a success."
    ),
    rating=Axis("Skill", range(-2, 9), 2),
    difficulty=Axis("Difficulty", range(-2, 11), 2),
    results=("failure", "tie", "success", "style"),
    wording={"style": "Success with style"},
    first_success="tie",
    dice=lambda variant, skill: ["4dF"],
    result=result,
)
