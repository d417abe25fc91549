from diceatlas.games._base import Axis, Game, Setting

# In the last, 0 stands for each of the faces 2 to 5, which alone may be pushed.
SIXES = {"standard": "d6cs=6", "pushed": "d6ro<=5cs=6", "pushed_banes": "d{1,0,0,0,0,6}ro=0cs=6"}


def result(setting: Setting, sixes: int) -> str:
    return "success" if sixes >= setting.difficulty else "failure"


GAME = Game(
    key="year_zero",
    name="Year Zero Engine: dice pool",
    aliases=("Mutant Year Zero", "Forbidden Lands", "Vaesen"),
    rule=(
        "Roll your pool of d6; each six is a success. Pushing rerolls every other die once. Where ones are "
        "banes, they stay on the table too."
    ),
    variants={"standard": "Not pushed", "pushed": "Pushed", "pushed_banes": "Pushed, banes stay"},
    variant_meaning="Push",
    rating=Axis("Dice in the pool", range(1, 21), 5),
    difficulty=Axis("Sixes needed", range(1, 5), 1),
    results=("failure", "success"),
    first_success="success",
    dice=lambda variant, dice: [f"{dice}{SIXES[variant]}"],
    result=result,
)
