from diceatlas.games._base import Axis, Game, Setting


def result(setting: Setting, action_die: int, first: int, second: int) -> str:
    score = min(action_die + setting.rating, 10)
    hit = ("miss", "weak_hit", "strong_hit")[(score > first) + (score > second)]
    return f"{hit}_match" if first == second else hit


GAME = Game(
    key="ironsworn",
    name="Ironsworn",
    aliases=("Starforged",),
    rule=(
        "Roll a d6 and add your stat and adds, to at most 10. Beat both d10 challenge dice for a strong hit, one "
        "for a weak hit, and neither for a miss; ties go to the challenge dice. Equal challenge dice are a match."
    ),
    rating=Axis("Stat and adds", range(10), 2),
    results=("miss_match", "miss", "weak_hit", "strong_hit", "strong_hit_match"),
    wording={"miss_match": "Miss with a match", "strong_hit_match": "Strong hit with a match"},
    first_success="weak_hit",
    dice=lambda variant, modifier: ["1d6", "1d10", "1d10"],
    result=result,
)
