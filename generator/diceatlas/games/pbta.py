from diceatlas.games._base import Axis, Game, Setting

DICE = {"standard": "2d6", "advantage": "3d6kh2", "disadvantage": "3d6kl2"}


def result(setting: Setting, dice: int) -> str:
    total = dice + setting.rating
    return "full" if total >= 10 else "partial" if total >= 7 else "miss"


GAME = Game(
    key="pbta",
    name="Powered by the Apocalypse",
    aliases=("Apocalypse World", "Dungeon World"),
    rule=(
        "Roll 2d6 and add your stat. 10 or more is a full success, 7 to 9 a partial one, and 6 or less a miss. "
        "With advantage, roll three dice and keep the best two; with disadvantage, the worst two."
    ),
    variants={"standard": "Normal roll", "advantage": "Advantage", "disadvantage": "Disadvantage"},
    variant_meaning="Roll",
    rating=Axis("Modifier", range(-3, 6), 1),
    results=("miss", "partial", "full"),
    wording={"miss": "Miss (6-)", "partial": "Partial success (7-9)", "full": "Full success (10+)"},
    first_success="partial",
    dice=lambda variant, modifier: [DICE[variant]],
    result=result,
)
