from diceatlas.games._base import Axis, Game, Kinds, Setting

HITS, TENS, ONES = (6, 7, 8, 9), (10,), (1,)


def dice(variant: str, pool: int) -> list[Kinds]:
    hunger = min(int(variant.removeprefix("hunger_")), pool)
    return [Kinds(pool - hunger, 10, (HITS, TENS)), Kinds(hunger, 10, (HITS, TENS, ONES))]


def result(setting: Setting, regular: tuple[int, int], hunger: tuple[int, int, int]) -> str:
    (hits, tens), (hunger_hits, hunger_tens, hunger_ones) = regular, hunger
    pairs_of_tens = (tens + hunger_tens) // 2
    if hits + hunger_hits + tens + hunger_tens + 2 * pairs_of_tens < setting.difficulty:
        return "bestial_failure" if hunger_ones else "failure"
    if pairs_of_tens:
        return "messy_critical" if hunger_tens else "critical"
    return "success"


GAME = Game(
    key="vampire5",
    name="Vampire: The Masquerade 5e",
    aliases=("V5", "VtM"),
    rule=(
        "Roll your pool of d10, with as many of them Hunger dice as your Hunger. Each 6 or more is a success, "
        "and each pair of tens adds two more. A win with a pair of tens is a critical, and a messy one if a "
        "Hunger die shows 10. A loss with a 1 on a Hunger die is a bestial failure."
    ),
    variants={f"hunger_{level}": f"Hunger {level}" for level in range(6)},
    variant_meaning="Hunger",
    rating=Axis("Dice in the pool", range(1, 16), 6),
    difficulty=Axis("Successes needed", range(1, 9), 3),
    results=("bestial_failure", "failure", "success", "messy_critical", "critical"),
    first_success="success",
    dice=dice,
    result=result,
)
