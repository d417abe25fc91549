"""The canned queries: plain SQL that runs alike in Datasette and in the sqlite3 shell.

Parameters arrive as text, and CAST reads `abc` as 0. So each is checked first, and a query that cannot
answer returns nulls with a note that says why.
"""

from dataclasses import dataclass
from textwrap import dedent


@dataclass(frozen=True)
class CannedQuery:
    """One canned query, with `example` parameters and the `worked` answer to them."""

    name: str
    title: str
    description: str
    example: dict[str, str]
    worked: str
    body: str

    @property
    def sql(self) -> str:
        return dedent(self.body).strip()


def _typed(parameter: str) -> str:
    return f"trim(replace(coalesce(:{parameter}, ''), '−', '-'))"


def _whole(text: str) -> str:
    return f"""CASE WHEN ({text} GLOB '[0-9]*' OR {text} GLOB '[-+][0-9]*') AND length({text}) < 19
              AND substr({text}, 2) NOT GLOB '*[^0-9]*' THEN CAST({text} AS INTEGER) END"""


def _percent(text: str) -> str:
    return f"""CASE WHEN {text} GLOB '*[0-9]*' AND {text} NOT GLOB '*[^0-9.]*' AND {text} NOT GLOB '*.*.*'
              AND CAST({text} AS REAL) <= 100 THEN CAST({text} AS REAL) END"""


def _label(parameter: str) -> str:
    """The SQL for a roll's label. It is spelt out at each use, as only a constant lets SQLite use the view's index."""
    plain = f"replace(replace(lower(trim(:{parameter})), ' + ', '+'), 'df', 'dF')"
    return f"iif(trim(:{parameter}) LIKE 'd%', '1', '') || {plain}"


def _die(parameter: str) -> str:
    return f"ltrim({_typed(parameter)}, 'dD')"


def _not_stored(parameter: str, subject: str, *, takes_modifier: bool = False) -> str:
    """The note for a roll that is not stored. It names a stored spelling of the same roll, if it can find one."""
    added = """WHEN added IS NOT NULL AND stored IS NOT NULL
                THEN printf('Type %s as the roll, and add %s to the modifier.', stored, added)
              """
    return f"""(
            WITH spelt AS (
              SELECT text, rtrim(text, '0123456789') AS stem
              FROM (SELECT replace(replace(replace({_label(parameter)}, '−', '-'), ' - ', '-'), ' +', '+') AS text)
            ), split AS (
              -- A constant at the end, as in 1d20+5.
              SELECT iif(has_constant, substr(text, length(stem)), NULL) AS added,
                iif(has_constant, substr(text, 1, length(stem) - 1), text) AS base
              FROM (SELECT *, stem != text AND stem GLOB '*[-+]' AS has_constant FROM spelt)
            ), picked AS (
              -- One keep or drop at the end, as in 4d6dl1.
              SELECT *, rtrim(letters, 'kdhl') AS pool, substr(letters, length(rtrim(letters, 'kdhl')) + 1) AS pick,
                CAST(coalesce(nullif(substr(base, length(letters) + 1), ''), '1') AS INTEGER) AS amount
              FROM (SELECT *, rtrim(base, '0123456789') AS letters FROM split)
            ), mended AS (
              SELECT added, (SELECT roll FROM rolls WHERE roll = CASE
                  WHEN pool NOT GLOB '[1-9]*d[1-9]*' OR pool GLOB '*[^0-9d]*' THEN base
                  WHEN pick IN ('k', 'kh') THEN pool || 'kh' || amount
                  WHEN pick = 'kl' THEN pool || 'kl' || amount
                  WHEN pick IN ('d', 'dl') THEN pool || 'kh' || (CAST(pool AS INTEGER) - amount)
                  WHEN pick = 'dh' THEN pool || 'kl' || (CAST(pool AS INTEGER) - amount)
                  ELSE base END) AS stored
              FROM picked
            )
            SELECT '{subject} is not in the atlas. ' || CASE
              {added if takes_modifier else ""}WHEN added IS NULL AND stored IS NOT NULL
                THEN printf('Type %s, which is the same roll.', stored)
              ELSE 'Spell it as the rolls table does, such as 3d6 or 2d20kh1, or use the /roll page, which reads any.'
              END
            FROM (SELECT 1) LEFT JOIN mended
          )"""


_CHANCE = CannedQuery(
    "chance",
    "The chance of a target",
    "The chance of exactly, at least and at most a target on a roll, with an optional modifier.",
    {"roll": "3d6", "target": "13", "modifier": "2"},
    "3d6 with +2 reaches 13 half the time.",
    f"""
        WITH typed AS (
          SELECT {_typed("target")} AS target, coalesce(nullif({_typed("modifier")}, ''), '0') AS modifier
        ), asked AS (
          SELECT {_whole("target")} AS target,
            {_whole("modifier")} AS modifier
          FROM typed
        ), listed AS MATERIALIZED (
          SELECT * FROM outcomes WHERE roll = {_label("roll")}
        ), checked AS (
          SELECT *, target - modifier AS needed, CASE
            WHEN roll IS NULL THEN {_not_stored("roll", "That roll", takes_modifier=True)}
            WHEN target IS NULL THEN 'The target must be a whole number, such as 11.'
            WHEN modifier IS NULL THEN 'The modifier must be a whole number, such as 2 or -1, or blank.'
            WHEN (max_outcome IS NULL AND target - modifier > (SELECT max(outcome) FROM listed))
              OR (min_outcome IS NULL AND target - modifier < (SELECT min(outcome) FROM listed))
              THEN printf('Past the listed rows: the chance of getting this far is below tail_probability (%.2g).',
                tail_probability)
            END AS problem
          FROM asked LEFT JOIN rolls ON roll = {_label("roll")}
        )
        SELECT roll, target, modifier,
          iif(problem IS NULL, coalesce((SELECT probability FROM listed WHERE outcome = needed), 0.0), NULL) AS exactly,
          iif(problem IS NULL, coalesce((SELECT max(at_least) FROM listed WHERE outcome >= needed), 0.0), NULL)
            AS at_least,
          iif(problem IS NULL, coalesce((SELECT max(at_most) FROM listed WHERE outcome <= needed), 0.0), NULL)
            AS at_most,
          coalesce(problem, CASE
            WHEN NOT is_exact THEN 'Within tail_probability (below 1e-12) of the truth.'
            WHEN (SELECT probability FROM listed WHERE outcome = needed) = 0
              THEN 'Possible, but too small for a float. The ways column has the exact count.'
            END) AS note
        FROM checked
    """,
)

_VERSUS = CannedQuery(
    "versus",
    "One roll against another",
    "The chance that the first roll beats, ties and loses to the second.",
    {"first": "2d6", "second": "1d12"},
    "2d6 beats 1d12 half the time, and ties one time in twelve.",
    f"""
        WITH pair AS (
          SELECT a.roll AS first, b.roll AS second, a.tail_ways != '0' OR b.tail_ways != '0' AS has_tail,
            -- Up to 2^53 throws, floats hold the counts exactly.
            iif(CAST(a.total_ways AS REAL) * CAST(b.total_ways AS REAL) < 9007199254740992,
              CAST(a.total_ways AS REAL) * CAST(b.total_ways AS REAL), NULL) AS throws
          FROM (SELECT 1)
          LEFT JOIN rolls a ON a.roll = {_label("first")}
          LEFT JOIN rolls b ON b.roll = {_label("second")}
        ), listed AS MATERIALIZED (
          SELECT 1 AS side, outcome, ways, probability FROM outcomes WHERE roll = {_label("first")}
          UNION ALL
          SELECT 2, outcome, ways, probability FROM outcomes WHERE roll = {_label("second")}
        ), weights AS (
          SELECT outcome,
            total(iif(throws, CAST(ways AS REAL), probability)) FILTER (WHERE side = 1) AS a,
            total(iif(throws, CAST(ways AS REAL), probability)) FILTER (WHERE side = 2) AS b
          FROM listed, pair GROUP BY outcome
        ), sums AS (
          SELECT total(a * b_below) AS win, total(a * b) AS tie, total(b * a_below) AS lose
          FROM (
            SELECT a, b, total(a) OVER lower AS a_below, total(b) OVER lower AS b_below FROM weights
            WINDOW lower AS (ORDER BY outcome ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
          )
        ), scaled AS (
          SELECT *, iif(first IS NULL OR second IS NULL, NULL, coalesce(throws, 1)) AS scale FROM pair, sums
        )
        SELECT first, second,
          iif(has_tail AND win = 0, NULL, min(win / scale, 1.0)) AS win,
          iif(has_tail AND tie = 0, NULL, min(tie / scale, 1.0)) AS tie,
          iif(has_tail AND lose = 0, NULL, min(lose / scale, 1.0)) AS lose,
          CASE
            WHEN first IS NULL THEN {_not_stored("first", "The first roll")}
            WHEN second IS NULL THEN {_not_stored("second", "The second roll")}
            WHEN has_tail THEN 'Tails are left out, so each is within 2e-12; null means below tail_probability.'
            WHEN throws IS NULL THEN 'Too many throws to count in plain SQL: these sums of floats hold about 12 digits.'
          END AS note
        FROM scaled
    """,
)

_SMALLEST_POOL = CannedQuery(
    "smallest_pool",
    "The smallest pool for a chance",
    "The fewest dice that give so many successes at least a given percent of the time. "
    "A die succeeds on the face or higher.",
    {"sides": "6", "face": "5", "successes": "2", "percent": "80"},
    "Two fives or sixes, 80% of the time, take 8d6.",
    f"""
        WITH typed AS (
          SELECT {_die("sides")} AS sides, {_typed("face")} AS face,
            {_typed("successes")} AS successes, rtrim({_typed("percent")}, '% ') AS percent
        ), asked AS (
          SELECT {_whole("sides")} AS sides,
            {_whole("face")} AS face,
            {_whole("successes")} AS successes,
            {_percent("percent")} AS percent,
            CAST(percent || 'e-2' AS REAL) AS wanted
          FROM typed
        ), pools AS MATERIALIZED (
          SELECT r.roll, r.dice, r.min_outcome >= successes AS is_certain, coalesce(
            (SELECT max(at_least) FROM face_counts f WHERE f.roll = r.roll AND outcome >= successes), 0.0) AS chance
          FROM asked JOIN rolls r ON r.mechanic = 'face_counts' AND r.sides = asked.sides
            AND r.roll = printf('%dd%dcs>=%d', r.dice, asked.sides, face)
        ), best AS (
          -- A chance can round to 1.0 without being certain.
          SELECT pools.* FROM pools, asked
          WHERE successes >= 0 AND percent IS NOT NULL AND iif(percent = 100, is_certain, chance >= wanted)
          ORDER BY dice LIMIT 1
        )
        SELECT dice, roll, chance, CASE
            WHEN sides IS NULL OR face IS NULL OR successes IS NULL OR successes < 0
              THEN 'Sides, face and successes must be whole numbers, such as 6, 5 and 2.'
            WHEN percent IS NULL THEN 'The percent must be a number from 0 to 100, such as 80.'
            WHEN NOT EXISTS (SELECT 1 FROM pools) THEN 'The atlas has no pool with these sides and this face.'
            WHEN dice IS NULL
              THEN printf('No pool in the atlas reaches that; the largest has %d dice.', (SELECT max(dice) FROM pools))
            WHEN (SELECT count(*) FROM pools p WHERE p.dice <= best.dice) < dice
              THEN 'The smallest in the atlas, which lacks some smaller pools.'
            WHEN percent > 0 AND percent < 1 THEN printf('Read as %s%%. For nine in ten, write 90.', percent)
          END AS note
        FROM asked LEFT JOIN best
    """,
)

_DOUBLES = CannedQuery(
    "doubles_chance",
    "The chance of doubles",
    "The chance that two dice show the same number. Give their sides in either order.",
    {"first": "12", "second": "6"},
    "A d12 and a d6 match one time in twelve.",
    f"""
        WITH typed AS (
          SELECT {_die("first")} AS first, {_die("second")} AS second
        ), asked AS (
          SELECT {_whole("first")} AS first,
            {_whole("second")} AS second
          FROM typed
        )
        SELECT smaller, larger, ways, total_ways, probability, CASE
            WHEN first IS NULL OR second IS NULL THEN 'Give the sides of each die as a whole number, such as 6.'
            WHEN smaller IS NULL THEN 'That pair of dice is not in the atlas.'
          END AS note
        FROM asked LEFT JOIN doubles ON smaller = min(first, second) AND larger = max(first, second)
    """,
)

_COMMON_BY_ENTROPY = CannedQuery(
    "common_by_entropy",
    "Common rolls by entropy",
    "The rolls thrown in real games, from the most unpredictable to the least.",
    {},
    "2d6 has 3.27 bits, as much as a die of 9.68 sides.",
    """
        SELECT roll, description, rolls.entropy_bits, max_entropy_bits, equivalent_die
        FROM rolls JOIN entropy USING (roll)
        WHERE is_common = 1
        ORDER BY rolls.entropy_bits DESC, roll
    """,
)

_ENTROPY_BY_OUTCOME = CannedQuery(
    "entropy_by_outcome",
    "A roll's entropy, outcome by outcome",
    "Each outcome's probability, its surprisal, and their product. The products add up to the entropy.",
    {"roll": "2d6"},
    "A 7 on 2d6 has probability 1/6 and 2.585 bits of surprisal, so it adds 0.431 bits.",
    f"""
        SELECT roll, outcome, probability, surprisal_bits, probability * surprisal_bits AS contribution_bits,
          NULL AS note
        FROM outcomes WHERE roll = {_label("roll")}
        UNION ALL
        SELECT NULL, NULL, NULL, NULL, NULL, {_not_stored("roll", "That roll")}
        WHERE NOT EXISTS (SELECT 1 FROM rolls WHERE roll = {_label("roll")})
        ORDER BY outcome
    """,
)

_EDGE = CannedQuery(
    "edge",
    "The edge between two checks",
    "How many rolls it takes the better of two checks to gain one extra success. Give each as a percent.",
    {"first": "82", "second": "80"},
    "82% against 80% is one extra success in 50 rolls.",
    f"""
        WITH typed AS (
          SELECT rtrim({_typed("first")}, '% ') AS first, rtrim({_typed("second")}, '% ') AS second
        ), asked AS (
          SELECT {_percent("first")} AS first,
            {_percent("second")} AS second
          FROM typed
        )
        -- Rounded so that 82.1 less 80.1 is 2, and not a float's width away from it.
        SELECT first, second, 100.0 / nullif(round(abs(first - second), 12), 0) AS rolls_per_extra_success, CASE
            WHEN first IS NULL OR second IS NULL THEN 'Give each chance as a percent from 0 to 100, such as 82.'
            WHEN round(first - second, 12) = 0 THEN 'The checks are equal, so neither ever gains on the other.'
            WHEN max(first, second) < 1 THEN 'Read as percents below 1%. For four in five, write 80.'
          END AS note
        FROM asked
    """,
)

QUERIES = {
    query.name: query
    for query in (_CHANCE, _VERSUS, _SMALLEST_POOL, _DOUBLES, _COMMON_BY_ENTROPY, _ENTROPY_BY_OUTCOME, _EDGE)
}
