from diceatlas.games._base import Axis, Game, Setting

EXTRA_DIE = {"standard": "0", "advantage": "1d6", "disadvantage": "-1d6"}


def result(setting: Setting, hope: int, fear: int, extra: int) -> str:
    if hope == fear:
        return "critical"
    if hope + fear + extra + setting.rating >= setting.difficulty:
        return "success_hope" if hope > fear else "success_fear"
    return "failure_hope" if hope > fear else "failure_fear"


GAME = Game(
    key="daggerheart",
    name="Daggerheart",
    rule=(
        "Roll a Hope d12 and a Fear d12 and add your modifier. You succeed if the total reaches the Difficulty, "
        "and the higher die says whether that is with Hope or with Fear. Matching dice are a critical success, "
        "whatever the total. Advantage adds a d6, and disadvantage takes one away."
    ),
    variants={
        "standard": "Normal roll",
        "advantage": "Advantage (+d6)",
        "disadvantage": "Disadvantage (-d6)",
    },
    variant_meaning="Roll",
    rating=Axis("Modifier", range(-3, 11), 2),
    difficulty=Axis("Difficulty", range(5, 31), 15),
    results=("failure_fear", "failure_hope", "success_fear", "success_hope", "critical"),
    wording={
        "failure_fear": "Failure with Fear",
        "failure_hope": "Failure with Hope",
        "success_fear": "Success with Fear",
        "success_hope": "Success with Hope",
    },
    first_success="success_fear",
    dice=lambda variant, modifier: ["1d12", "1d12", EXTRA_DIE[variant]],
    result=result,
)
