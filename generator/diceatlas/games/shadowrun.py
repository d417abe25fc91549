from diceatlas.games._base import Axis, Game, Kinds, Setting


def result(setting: Setting, pool: tuple[int, int]) -> str:
    hits, ones = pool
    glitch = 2 * ones >= setting.rating if setting.variant == "4e" else 2 * ones > setting.rating
    if hits >= setting.difficulty:
        return "success_glitch" if glitch else "success"
    if glitch:
        return "failure_glitch" if hits else "critical_glitch"
    return "failure"


GAME = Game(
    key="shadowrun",
    name="Shadowrun",
    rule=(
        "Roll your pool of d6; each 5 or 6 is a hit, and you need as many hits as the threshold. You glitch if "
        "half or more of the dice show 1 (fourth edition), or more than half (fifth). A glitch with no hit is "
        "a critical glitch."
    ),
    variants={"5e": "Fifth edition", "4e": "Fourth edition"},
    variant_meaning="Edition",
    rating=Axis("Dice in the pool", range(1, 41), 9),
    difficulty=Axis("Hits needed", range(1, 9), 3),
    results=("critical_glitch", "failure_glitch", "failure", "success_glitch", "success"),
    wording={"failure_glitch": "Failure with a glitch", "success_glitch": "Success with a glitch"},
    first_success="success_glitch",
    dice=lambda variant, dice: [Kinds(dice, 6, ((5, 6), (1,)))],
    result=result,
)
