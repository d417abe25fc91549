"""An answer as JSON or CSV, every row of it, in pieces so that a long one is never held twice."""

import json
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, chain, islice
from typing import Any

from diceatlas.answers.answer import Answer
from diceatlas.maths import figures
from diceatlas.maths.digits import fraction_text, to_digits
from diceatlas.render.notes import notes_of
from diceatlas.render.sheets import to_csv

_ROWS_PER_PIECE = 1000
# Every value is a finite number or a string of digits, so nothing needs escaping.
_CSV_ROW = "%d,%s,%r,%r,%r,%r\n"
_JSON_ROW = '\n{"outcome": %d, "ways": "%s", "probability": %r, "at_least": %r, "at_most": %r, "surprisal_bits": %r}'


def _pieces(answer: Answer, template: str, separator: str) -> Iterator[str]:
    rows = zip(*figures.columns(answer.rows).in_order(), strict=True)
    lead = ""
    while piece := separator.join(map(template.__mod__, islice(rows, _ROWS_PER_PIECE))):
        yield lead + piece
        lead = separator


def _named_rows(answer: Answer) -> list[dict[str, Any]]:
    rows, total = answer.listed, answer.rows.total
    return [
        {
            "outcome": outcome,
            "ways": to_digits(ways),
            "probability": ways / total,
            "at_least": (total - through + ways) / total,
            "at_most": through / total,
            "surprisal_bits": figures.surprisal(ways, total) if ways else None,
            "result": result,
        }
        for (outcome, ways), through, result in zip(rows, accumulate(rows.ways), answer.result_names, strict=True)
    ]


def as_csv(answer: Answer, about: str = "") -> Iterator[str]:
    """An answer as CSV. What it is `about` stands in a last column of the first row."""
    if answer.result_names:
        rows = _named_rows(answer)
        lines = iter([to_csv([rows[0].keys()]), *(to_csv([row.values()]) for row in rows)])
    else:
        lines = chain([",".join(figures.COLUMN_NAMES) + "\n"], _pieces(answer, _CSV_ROW, ""))
    if about:
        yield next(lines).replace("\n", ",about\n")
        first, _, rest = next(lines).partition("\n")
        yield f"{first},{to_csv([[about]])}"
        lines = (piece.replace("\n", ",\n") for piece in chain([rest], lines))
    yield from lines


def as_json(answer: Answer) -> Iterator[str]:
    summary = answer.summary
    head: dict[str, Any] = {
        "roll": answer.label,
        "typed": answer.model.user_text.text,
        "description": answer.description,
        "notes": notes_of(answer),
        "total_ways": to_digits(answer.rows.total),
        "tail_probability": answer.tail_probability,
        "is_exact": answer.is_exact,
        "mean": None if answer.result_names else float(summary.mean),
        "stdev": None if answer.result_names else summary.stdev,
        "median": summary.median,
        "entropy_bits": summary.entropy_bits,
    }
    if chance := answer.chance:
        head["question"] = answer.question
        head["chance"] = _chance(chance.value, chance.is_exact)
    if answer.is_rule:
        head["settings"] = answer.settings
    if answer.given is not None:
        head["given"] = _chance(answer.given, answer.is_exact)
    yield json.dumps(head).removesuffix("}") + ', "outcomes": ['
    if answer.result_names:
        yield ",".join(f"\n{json.dumps(row)}" for row in _named_rows(answer))
    else:
        yield from _pieces(answer, _JSON_ROW, ",")
    yield "\n]}\n"


def _chance(chance: Fraction, is_exact: bool) -> dict[str, Any]:
    return {"fraction": fraction_text(chance) if is_exact else None, "probability": float(chance)}
