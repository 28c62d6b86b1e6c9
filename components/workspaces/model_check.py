"""Whether a model works on a workspace's table and, if it does not, what it needs."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from ...explain import Explainer, InputError
from ...explain.models.preparation.steps import Preparation, PreparationNeededError, TargetError
from ...explain.models.remote import RemoteModel
from .loaded import LoadedWorkspace, ModelStatus
from .manifest import StoredModel

#: What came of working out one model's preparation, by all that this depends on.
Inferred = dict[Hashable, Preparation | PreparationNeededError]
_UNACCEPTED = "Some of its steps are guesses, which you have not accepted yet."


def check_model(
    loaded: LoadedWorkspace, record: StoredModel, model: RemoteModel, inferred: Inferred
) -> ModelStatus:
    target, steps = loaded.manifest.target, record.preparation
    status = ModelStatus(record, model, preparation=steps)
    try:
        try:
            made = _explainer(loaded, record, model, inferred, with_target=True)
            status = replace(status, preparation=made.preparation)
        except InputError as error:
            if loaded.y is None or isinstance(error, PreparationNeededError):
                raise
            made = _explainer(loaded, record, model, inferred, with_target=False)
            offer = error.preparation if isinstance(error, TargetError) else None
            problem = (
                f"It does not fit the target “{target}”, so the board does without that. "
                f"{getattr(error, 'reason', error)}"
            )
            status = replace(
                status,
                problem=problem,
                need="mapping",
                preparation=offer or made.preparation,
                error=error,
            )
    except PreparationNeededError as error:
        need: Any = "guess" if error.is_guess else "steps"
        sheets = " The workbook has other sheets, too." * (
            need == "steps" and len(loaded.sheets) > 1
        )
        return replace(
            status,
            problem=error.reason + sheets,
            need=need,
            preparation=error.preparation,
            error=error,
        )
    except InputError as error:
        return replace(status, problem=str(error), need="steps" if steps else "")
    if steps and steps.guesses and not record.accepted:
        unaccepted = PreparationNeededError(_UNACCEPTED, steps, True)
        return replace(status, problem=_UNACCEPTED, need="guess", error=unaccepted)
    if target in made.columns and _uses(made, target):
        problem = f"It takes the target “{target}” as an input. Choose another target."
        return replace(status, problem=problem, need="target")
    first = next((other.explainer for other in loaded.models if other.explainer), made)
    if set(first.classes) != set(made.classes):
        problem = f"It predicts something else than {first.label}. Give it a workspace of its own."
        return replace(status, problem=problem, need="")
    return replace(status, explainer=made)


def _explainer(
    loaded: LoadedWorkspace,
    record: StoredModel,
    model: RemoteModel,
    inferred: Inferred,
    with_target: bool,
) -> Explainer:
    manifest, data = loaded.manifest, loaded.dataset
    if not isinstance(model.inputs, tuple) and record.preparation is None:
        # `Explainer` itself keeps the weights and the exposure from such a model.
        aside = loaded.set_aside - {None, *(record.columns or ()), *loaded.weighting.values()}
        data = replace(data, table=data.table.drop(columns=list(aside), errors="ignore"))
    roles = (manifest.target, manifest.name_column, *loaded.weighting.items())
    key = (loaded.reading, roles, with_target, record)
    if isinstance(known := inferred.get(key), InputError):
        raise known
    if len(inferred) > 8:
        inferred.clear()
    try:
        made = Explainer(
            model,
            data,
            loaded.y if with_target else None,
            record.label,
            rows=loaded.held_out,
            columns=record.columns,
            preparation=known or record.preparation,
            as_is=record.as_is,
            is_training=manifest.is_training and not record.fitted_on,
            **loaded.weighting,
        )
    except PreparationNeededError as error:
        inferred[key] = error.with_traceback(None)
        raise
    inferred[key] = made.preparation
    return made


def _uses(ex: Explainer, name: Any) -> bool:
    """Whether a column moves the predictions. A pipeline may take one only to drop it."""
    rows = ex.data.iloc[ex.reference.positions[:200]]
    shuffled = rows.assign(**{name: rows[name].array[::-1]})
    return bool(np.abs(ex.predict(rows) - ex.predict(shuffled)).max() > 1e-6)
