"""Bringing a model and a dataset together: the one way in, for the library and the board."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...data.dataset import Dataset
from ...data.dummies import find_sets
from ...data.originals import PANDAS_MISSING, originals_of, written
from ...data.variables import loosely, match_names
from ...data.weighting import Amounts, Weighting
from ...errors import InputError, listed
from ..binding import input_columns
from ..model import Model
from ..remote import RemoteModel
from ..worker.estimator import MARGIN
from . import inference
from .formula import literal, quote
from .plan import Plan
from .prepared_model import PreparedModel
from .steps import Preparation, Step


@dataclass(frozen=True)
class Setup:
    #: It takes `columns` of `dataset`.
    model: Model
    dataset: Dataset
    columns: list[str]
    y: pd.Series | None
    preparation: Preparation


def set_up(
    model: Model,
    dataset: Dataset,
    names: Sequence[str],
    y: pd.Series | None,
    weighting: Weighting,
    *,
    columns: Sequence[str] | None = None,
    preparation: Preparation | str | None = None,
    guess: bool = False,
    as_is: bool = False,
) -> Setup:
    """`names` are the columns that the model may take. The options are those of `Explainer`."""
    require_rate(model, weighting.exposure)
    if columns is None and preparation is None:
        names = [n for n in names if n not in weighting.columns or _is_named(model, n)]
    if not names or not len(dataset):
        raise InputError("The data is empty. Pass at least one row and one column.")
    spellings = _spellings_needed(model, dataset)
    dataset, names = dataset.restated(spellings, ()), list(dict.fromkeys([*names, *spellings]))
    if columns is not None:
        columns = _chosen(model, names, columns)
    if preparation is not None:
        preparation = Preparation.of(preparation)
        if not as_is:
            names = PreparedModel(model, preparation, names).columns
            inference.check(model, _table(dataset, names), preparation)
    elif as_is or (model.inputs is None and not model.parts):
        preparation = Plan(inputs=tuple(columns or input_columns(names, model))).preparation()
    else:
        ordered = not isinstance(model, RemoteModel) or not isinstance(dataset.names[names[0]], str)
        table, rates = _table(dataset, names), _as_rates(y, weighting)
        preparation = inference.infer(model, table, rates, columns, guess, ordered)
    require_rate(model, weighting.exposure, preparation)
    used = preparation.table_columns(names)
    plain = {
        name: dataset.column(name) for name in used if dataset.column(name).dtype.kind in "biuf"
    }
    named = all(isinstance(dataset.names[name], str) for name in used)
    sets = find_sets(plain, dataset.names) if named and not as_is else []
    steps = preparation.steps
    for dummies in sets:
        lines = [
            f"{quote(c)} = {quote(dummies.name)} == {literal(v)}" for c, v in dummies.levels.items()
        ]
        steps = (Step(title="", text="\n".join(lines)), *steps)
    dataset, whole = dataset.restated({}, sets), preparation.model_copy(update={"steps": steps})
    y = None if y is None else preparation.target(y)
    prepared = PreparedModel(model, whole, [*names, *(dummies.name for dummies in sets)])
    changes = any(line.statement not in ("inputs", "target", "threshold") for line in whole.lines)
    if changes or len(set(whole.inputs)) < len(whole.inputs):
        return Setup(prepared, dataset, list(prepared.columns), y, preparation)
    return Setup(model, dataset, list(whole.inputs), y, preparation)


def require_rate(
    model: Model, exposure: Amounts | None, preparation: Preparation | None = None
) -> None:
    """Refuse an exposure for a model that cannot give a rate."""
    if exposure is None:
        return
    if model.classes:
        raise InputError(
            f"An exposure is for a model that predicts a rate, and {model.name} is a classifier. "
            f"Give “{exposure.label}” as weights instead."
        )
    margin = preparation.statement("margin") if preparation else None
    if margin and exposure.column in margin.reads:
        raise InputError(
            f"The step margin() reads “{exposure.column}”, so the model gives totals and not a "
            "rate. Leave out that step or the exposure."
        )


def _is_named(model: Model, column: str) -> bool:
    """Whether the model or a part names an input after the column, as in “log_exposure”."""
    lists = [model.inputs, *(p.inputs for p in model.parts), *(p.keys for p in model.parts)]
    names = (str(name) for names in lists if isinstance(names, tuple) for name in names)
    return any(loosely(column) in loosely(name) for name in names)


def _as_rates(y: pd.Series | None, weighting: Weighting) -> pd.Series | None:
    """The target as the model predicts it. One that holds no numbers is refused later."""
    if y is None or weighting.exposure is None or y.dtype.kind not in "biuf":
        return y
    return weighting.rates(pd.Series(y.to_numpy(float, na_value=np.nan), y.index, name=y.name))


def _table(dataset: Dataset, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: dataset.column(name) for name in names}, copy=False)


def _chosen(model: Model, names: Sequence[str], columns: Sequence[str]) -> list[str]:
    if isinstance(model.inputs, tuple):
        raise InputError(f"The model names its own columns, {listed(model.inputs)}. Give none.")
    if isinstance(columns, str) or model.inputs not in (None, len(columns)):
        raise InputError(
            f"The model takes a list of {model.inputs or 'some'} columns, in its order."
        )
    return match_names(names, list(map(str, columns)), "The data")


def _spellings_needed(model: Model, dataset: Dataset) -> dict[str, Sequence[Any]]:
    """The columns that the model knows as the file has them, and not as they were tidied."""
    known_sets = [
        *model.levels.values(),
        *(p.keys for p in model.parts if p.kind in ("encoder", "mapping")),
    ]
    known_sets += [levels for part in model.parts for levels in part.levels.values()]
    inputs = [model.inputs, *(part.inputs for part in model.parts), *(p.keys for p in model.parts)]
    wanted = {name for names in inputs if isinstance(names, tuple) for name in names}
    needed: dict[str, Sequence[Any]] = {}
    for name, original in originals_of(dataset.table).items():
        if original.tidy is None:
            needed |= {name: ()} if name in wanted and name not in dataset.names else {}
            continue
        spellings = set(original.written.cat.categories) - {""}
        dummies = [str(n)[len(name) + 1 :] for n in wanted if str(n).startswith(f"{name}_")]
        tidy = set(original.tidy.dropna().unique())
        for known in (*known_sets, dummies):
            ours, theirs = spellings - (PANDAS_MISSING - set(known)), set(known)
            if (ours - tidy) & theirs and len(ours & theirs) >= 0.5 * len(ours) and known:
                needed[name] = known
    return {
        name: known
        for name, known in needed.items()
        if written(dataset.table, name, known) is not None
    }


def preview(
    model: Model, dataset: Dataset, preparation: Preparation, rows: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first usable rows as the table has them, and as the model gets them."""
    dataset = dataset.restated(_spellings_needed(model, dataset), ())
    prepared = PreparedModel(model, preparation, dataset.names)
    before = _table(dataset, prepared.columns).head(200).reset_index(drop=True)
    after, run = prepared.run(before)
    return before[~run.refused].head(rows), after[~run.refused].head(rows).drop(
        columns=MARGIN, errors="ignore"
    )


def find_target(model: Model, dataset: Dataset, preparation: Preparation) -> str | None:
    """The one column that the model does not take and predicts well, if there is one."""
    dataset = dataset.restated(_spellings_needed(model, dataset), ())
    table, names = _table(dataset, list(dataset.names)), list(dataset.names)
    if not isinstance(model.inputs, tuple) and (
        preparation.guesses or not set(preparation.inputs) <= set(names)
    ):
        # Its columns were chosen from among all, and so may include the target.
        for name in names[-1], names[0]:
            with suppress(InputError):
                guessed = inference.infer(model, table, table[name], None, True, False)
                if name in inference.well_predicted(model, table, guessed):
                    return name
    with suppress(InputError):
        if len(found := inference.well_predicted(model, table, preparation)) == 1:
            return found[0]
    return None
