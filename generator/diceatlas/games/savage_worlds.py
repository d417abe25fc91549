from diceatlas.games._base import Axis, Game, Setting

TARGETS = range(2, 17)
RAISE = 4


def dice(variant: str, sides: int) -> list[str]:
    # Nothing changes past a raise on the highest target.
    trait, wild = (f"min(1d{die}!,{TARGETS[-1] + RAISE})" for die in (sides, 6))
    return [trait, wild] if variant == "wild_card" else [trait]


def result(setting: Setting, *totals: int) -> str:
    if totals == (1, 1):
        return "critical_failure"
    margin = max(totals) - setting.difficulty
    return "raise" if margin >= RAISE else "success" if margin >= 0 else "failure"


GAME = Game(
    key="savage_worlds",
    name="Savage Worlds",
    aliases=("SWADE",),
    rule=(
        "Roll your trait die; on its top face it aces, so roll it again and add. A Wild Card also rolls an acing "
        "d6 and takes the better total, but two ones are a critical failure. Reaching the target number "
        "succeeds, and 4 over it is a raise."
    ),
    variants={"wild_card": "Wild Card", "extra": "Extra"},
    variant_meaning="Character",
    rating=Axis("Sides of the trait die", range(4, 13, 2), 8),
    difficulty=Axis("Target number", TARGETS, 4),
    results=("critical_failure", "failure", "success", "raise"),
    first_success="success",
    dice=dice,
    result=result,
)
