from diceatlas.games._base import Axis, Game, Setting


def result(setting: Setting, *dice: int) -> str:
    if sum(dice) + setting.rating < setting.difficulty:
        return "failure"
    return "stunt" if len(set(dice)) < 3 else "success"


GAME = Game(
    key="age",
    name="AGE System",
    aliases=("Fantasy AGE", "Modern AGE", "Dragon Age"),
    rule=(
        "Roll 3d6 and add your modifier. You succeed if the total reaches the target number. A success with any "
        "two dice equal earns a stunt."
    ),
    rating=Axis("Ability and focus", range(-2, 11), 2),
    difficulty=Axis("Target number", range(7, 22), 13),
    results=("failure", "success", "stunt"),
    wording={"stunt": "Success with a stunt"},
    first_success="success",
    dice=lambda variant, modifier: ["1d6"] * 3,
    result=result,
)
