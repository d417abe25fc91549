from diceatlas.games._base import Axis, Game, Setting
from diceatlas.games.dnd5e_check import D20, VARIANTS


def result(setting: Setting, d20: int) -> str:
    if d20 == 20:
        return "critical"
    return "hit" if d20 > 1 and d20 + setting.rating >= setting.difficulty else "miss"


GAME = Game(
    key="dnd5e_attack",
    name="Dungeons & Dragons 5e: attack",
    aliases=("D&D 5e attack",),
    rule=(
        "Roll a d20 and add your attack modifier. You hit if the total reaches the target's Armor Class. "
        "A natural 1 always misses, and a natural 20 is always a critical hit."
    ),
    variants=VARIANTS,
    variant_meaning="Roll",
    rating=Axis("Attack modifier", range(-5, 16), 5),
    difficulty=Axis("Armor Class (AC)", range(5, 31), 15),
    results=("miss", "hit", "critical"),
    first_success="hit",
    dice=lambda variant, modifier: [D20[variant]],
    result=result,
)
