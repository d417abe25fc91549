from diceatlas.games._base import Axis, Game, Setting

D20 = {"standard": "1d20", "advantage": "2d20kh1", "disadvantage": "2d20kl1", "middle": "mid20"}
VARIANTS = {
    "standard": "Normal roll",
    "advantage": "Advantage",
    "disadvantage": "Disadvantage",
    "middle": "Middle of three (house rule)",
}


def result(setting: Setting, d20: int) -> str:
    return "success" if d20 + setting.rating >= setting.difficulty else "failure"


GAME = Game(
    key="dnd5e_check",
    name="Dungeons & Dragons 5e: ability check",
    aliases=("D&D 5e check", "saving throw"),
    rule=(
        "Roll a d20 and add your modifier. You succeed if the total reaches the DC. Advantage takes the higher "
        "of two d20 and disadvantage the lower; the middle of three is a house rule."
    ),
    variants=VARIANTS,
    variant_meaning="Roll",
    rating=Axis("Modifier", range(-5, 16), 5),
    difficulty=Axis("Difficulty Class (DC)", range(5, 31), 15),
    results=("failure", "success"),
    first_success="success",
    dice=lambda variant, modifier: [D20[variant]],
    result=result,
)
