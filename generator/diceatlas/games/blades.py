from diceatlas.games._base import Axis, Game, Kinds, Setting


def result(setting: Setting, pool: tuple[int, int]) -> str:
    sixes, fours_and_fives = pool
    if setting.rating == 0:  # the lower of two dice decides
        return "success" if sixes == 2 else "partial" if sixes + fours_and_fives == 2 else "failure"
    if sixes:
        return "critical" if sixes >= 2 else "success"
    return "partial" if fours_and_fives else "failure"


GAME = Game(
    key="blades",
    name="Blades in the Dark",
    aliases=("Forged in the Dark", "BitD"),
    rule=(
        "Roll your pool of d6 and read the highest: 1 to 3 fails, 4 or 5 is a partial success, 6 is a full "
        "success, and two or more sixes are a critical. With no dice, roll two and read the lower; that is "
        "never a critical."
    ),
    rating=Axis("Dice in the pool", range(11), 2),
    results=("failure", "partial", "success", "critical"),
    wording={"partial": "Partial success", "success": "Full success"},
    first_success="partial",
    dice=lambda variant, dice: [Kinds(dice or 2, 6, ((6,), (4, 5)))],
    result=result,
)
