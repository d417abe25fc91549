"""Choosing among a model's outputs, as people name them."""

from collections.abc import Iterable

from diceatlas.engine.model import Model, Output, chosen_output
from diceatlas.language.errors import NotationError
from diceatlas.user_text import did_you_mean, excerpt, match_key

# What a roll, or a rule's last value, is called where a name is needed.
UNNAMED = "value"


class OutputError(NotationError):
    """The outputs that are asked for are not ones that the rule has."""


def find_output(model: Model, name: str) -> Output:
    """The output with this name, in any case, or else the one with this label."""
    names = [output.name or UNNAMED for output in model.outputs]
    if (wanted := name.strip().lower()) in names:
        return model.outputs[names.index(wanted)]
    labelled = [output for output in model.outputs if match_key(name) and match_key(output.label) == match_key(name)]
    if len(labelled) == 1:
        return labelled[0]
    has_names = model.outputs[0].name
    mend = did_you_mean(name, names, lists_all=True) if has_names else "It has no output lines, so leave that out."
    raise OutputError(
        f"This {'rule' if model.is_rule else 'roll'} has no output called '{excerpt(name)}'. {mend}", model.text
    )


def with_output(model: Model, name: str | None) -> Model:
    """The model of just the output with this name; with no name, the model as it is."""
    return model if name is None else model.only(find_output(model, name))


def only_output(model: Model) -> Output:
    """A model's one output. Refuses a model that has several."""
    if model.outputs[1:]:
        names = ", ".join(output.name for output in model.outputs)
        raise OutputError(f"This rule has several outputs, and one is needed here. Name one of: {names}.", model.text)
    return model.outputs[0]


def find_pair(model: Model, texts: Iterable[str]) -> tuple[Output, Output]:
    """The two outputs of a cross table, from their names, which may have a comma between them."""
    if not model.outputs[1:]:
        is_narrowed = chosen_output(model) is not None
        mend = "Leave out the choice of output." if is_narrowed else "Give each a line, as in: output hits = 4d6cs>=5."
        raise OutputError(f"A cross table is of two outputs, and this has only one. {mend}", model.text)
    outputs = [find_output(model, name) for text in texts for name in text.split(",") if name.strip()]
    if len(outputs) != 2 or outputs[0] == outputs[1]:
        example = ",".join(output.name for output in model.outputs[:2])
        raise OutputError(f"A cross table is of two different outputs. Name them as in: {example}.", model.text)
    return outputs[0], outputs[1]
