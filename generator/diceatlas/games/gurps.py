from diceatlas.games._base import Axis, Game, Setting


def result(setting: Setting, roll: int) -> str:
    skill = setting.rating
    if roll <= 4 or (roll == 5 and skill >= 15) or (roll == 6 and skill >= 16):
        return "critical_success"
    if roll == 18 or (roll == 17 and skill <= 15) or roll >= skill + 10:
        return "critical_failure"
    return "success" if roll <= skill and roll != 17 else "failure"


GAME = Game(
    key="gurps",
    name="GURPS",
    rule=(
        "Roll 3d6 at or under your effective skill. 3 and 4 are critical successes, as is 5 from skill 15 and "
        "6 from skill 16. 17 always fails, critically up to skill 15. 18, or 10 or more over the skill, is a "
        "critical failure."
    ),
    rating=Axis("Effective skill", range(3, 21), 12),
    results=("critical_failure", "failure", "success", "critical_success"),
    first_success="success",
    dice=lambda variant, skill: ["3d6"],
    result=result,
)
