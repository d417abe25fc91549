from diceatlas.games._base import Axis, Game, Setting

AGAIN = {"10_again": "!", "9_again": "!>=9", "8_again": "!>=8", "no_again": ""}
EXCEPTIONAL = 5


def result(setting: Setting, hits: int) -> str:
    return "exceptional" if hits >= EXCEPTIONAL else "success" if hits else "failure"


GAME = Game(
    key="chronicles",
    name="Chronicles of Darkness",
    aliases=("CofD", "New World of Darkness"),
    rule=(
        "Roll your pool of d10; each 8 or more is a success, and five successes are exceptional. With 10-again, "
        "every 10 earns another die, without limit; 9-again and 8-again earn it from those faces up."
    ),
    variants={"10_again": "10-again", "9_again": "9-again", "8_again": "8-again", "no_again": "No again"},
    variant_meaning="Again",
    rating=Axis("Dice in the pool", range(1, 21), 5),
    results=("failure", "success", "exceptional"),
    wording={"exceptional": "Exceptional success"},
    first_success="success",
    dice=lambda variant, dice: [f"min({dice}d10{AGAIN[variant]}cs>=8,{EXCEPTIONAL})"],
    result=result,
)
