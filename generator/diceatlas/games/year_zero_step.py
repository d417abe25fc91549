from diceatlas.games._base import Axis, Game, Setting


def result(setting: Setting, *dice: int) -> str:
    successes = sum(2 if die >= 10 else 1 if die >= 6 else 0 for die in dice)
    return "success" if successes >= setting.difficulty else "failure"


GAME = Game(
    key="year_zero_step",
    name="Year Zero Engine: step dice",
    aliases=("Twilight 2000", "Blade Runner"),
    rule="Roll one or two dice, from d6 to d12. A die scores one success on 6 to 9, and two on 10 or more.",
    variants={"none": "No second die", "d6": "d6", "d8": "d8", "d10": "d10", "d12": "d12"},
    variant_meaning="Second die",
    rating=Axis("Sides of the first die", range(6, 13, 2), 10),
    difficulty=Axis("Successes needed", range(1, 5), 1),
    results=("failure", "success"),
    first_success="success",
    dice=lambda second, sides: [f"d{sides}"] if second == "none" else [f"d{sides}", second],
    result=result,
)
