from diceatlas.games._base import Axis, Game, Setting

# Whatever the shared units die shows, the ten faces of a tens die give ten results a step of ten apart
# (10 to 100 when it shows 0). So the tens dice pick the step, 1 to 10, and the units die the place in it.
STEP = {
    "standard": "1d10",
    "bonus_1": "2d10kl1",
    "bonus_2": "3d10kl1",
    "penalty_1": "2d10kh1",
    "penalty_2": "3d10kh1",
}


def result(setting: Setting, d100: int) -> str:
    skill = setting.rating
    if d100 == 1:
        return "critical"
    if d100 >= (96 if skill < 50 else 100):
        return "fumble"
    if d100 > skill:
        return "failure"
    return "extreme" if d100 <= skill // 5 else "hard" if d100 <= skill // 2 else "regular"


GAME = Game(
    key="cthulhu7",
    name="Call of Cthulhu 7e",
    aliases=("CoC",),
    rule=(
        "Roll d100. At or under your skill is a regular success, half of it hard, and a fifth extreme, rounded "
        "down. 1 is a critical. 100 fumbles, and so does 96 or more if the skill is below 50. Bonus and penalty "
        "dice are extra tens dice that share the one units die (00 with 0 is 100): a bonus takes the lowest "
        "result, a penalty the highest."
    ),
    variants={
        "standard": "Normal roll",
        "bonus_1": "One bonus die",
        "bonus_2": "Two bonus dice",
        "penalty_1": "One penalty die",
        "penalty_2": "Two penalty dice",
    },
    variant_meaning="Roll",
    rating=Axis("Skill", range(1, 100), 50),
    results=("fumble", "failure", "regular", "hard", "extreme", "critical"),
    wording={"regular": "Regular success", "hard": "Hard success", "extreme": "Extreme success"},
    first_success="regular",
    dice=lambda variant, skill: [f"({STEP[variant]}-1)*10+1d10"],
    result=result,
)
