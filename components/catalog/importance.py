"""The card on which variables the model relies on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from ... import explain
from ...explain import InputError
from ...explain.methods.helpers.losses import LOSSES
from ...explain.methods.importance import MAX_REPEATS
from ...explain.results import Importance
from ..figures.choice import Drawing
from ..formatting import units
from ..formatting.phrases import counted, joined
from ..sentences import quality
from ..sentences import rankings as words
from . import tables
from .options import (
    Choice,
    Number,
    Option,
    Variables,
)
from .spec import Answers, Button, Call, CardContext, CardSpec, Content, Guide, call, content

_GROUPS = ("group1", "group2", "group3")


def _options(classes: int) -> Sequence[Option]:
    scale = "probability" if classes else "value"
    losses = {key: units.capital(loss.name) for key, loss in LOSSES.items() if scale in loss.scales}
    return (
        Choice("loss", "Loss", {"usual": "Automatic", **losses}),
        Choice("as", "Compare by", {"difference": "Difference", "ratio": "Ratio"}),
        Number("repeats", "Repeats", 10, 1, MAX_REPEATS),
        *(
            Variables(key, f"Shuffle together, group {key[-1]}", "Choose variables")
            for key in _GROUPS
        ),
    )


def _calls(context: CardContext) -> Mapping[str, Call]:
    options = context.options
    return {
        "importance": call(
            explain.importance,
            loss=None if options["loss"] == "usual" else options["loss"],
            repeats=options["repeats"],
            ratio=options["as"] == "ratio",
            groups=tuple(dict.fromkeys(options[key] for key in _GROUPS if options[key])),
        )
    }


def _table(result: Importance) -> pd.DataFrame:
    table = tables.importance(result).assign(std_error=result.noise["importance"].errors)
    if result.for_class is None:
        return table
    single = _table(result.for_class).set_index("variable").drop(columns="importance")
    return table.join(single.add_prefix("class_"), on="variable")


def _present(answers: Answers, context: CardContext, draw: Drawing) -> Content:
    series = answers["importance"]
    if len({labelled.result.loss for labelled in series}) > 1:
        raise InputError("These models have different usual losses. Choose one in the card's menu.")
    precision = counted(min(len(labelled.result.repeats) for labelled in series), "shuffle")
    figure = draw(series)
    sentence, note = words.importance(series), quality.training(series)
    made = content(series, figure, sentence, note, precision, _table)
    related = next(filter(None, (labelled.result.related for labelled in series)), None)
    if related is None:
        return made
    name = joined(related.labels)
    group = {"name": name, "members": list(related.names)}
    button = Button("Group them", f"Use {name} as one variable", "groups:add", group)
    return replace(made, note=f"{note} {words.related(related)}".strip(), buttons=(button,))


CARD = CardSpec(
    key="importance",
    name="Importance",
    question=lambda context: "What does the model rely on?",
    local=False,
    options=_options,
    calls=_calls,
    present=_present,
    mixes_scales=True,
    needs_usual_scale=True,
    judges=True,
    guide=Guide(
        reading=(
            "Shuffle one column, so that it no longer belongs to its rows, and see how much worse "
            "the model gets. A long bar is a variable that the model needs. The small boxes show "
            "how much the result varies from one shuffle to the next. With more than two "
            "classes, a second bar is for the chosen class against all the others.\n\n"
            "Variables that carry the same information can cover for each other. Shuffle them "
            "together, in the card's menu, to see what they are worth as a group."
        ),
        formula=(
            r"L\bigl(y,\, m(X \text{ with column } j \text{ shuffled})\bigr) - L\bigl(y,\, "
            r"m(X)\bigr)"
        ),
        symbols="$L$ is the loss, $y$ the true outcomes, $m$ the model and $X$ the data.",
        source=(
            "Breiman (2001), Machine Learning 45(1); Fisher, Rudin and Dominici (2019), JMLR 20."
        ),
    ),
)
