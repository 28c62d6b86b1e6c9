"""What a fitted estimator takes and gives. Used in the worker and for one's own models."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

Facts = dict[str, Any]


def describe(model: Any) -> Facts:
    """The model's name, inputs, classes and scale, and the levels of its categorical inputs.

    `levels` and `categories` go by position among the inputs. `categories` lists the inputs that
    must have pandas' category dtype, each with whether the model stored its levels.
    """
    inner = _unwrapped(model)
    last = inner.steps[-1][1] if hasattr(inner, "steps") else inner
    # A committee takes its names from its last member, and LightGBM's have lost their spaces.
    plain = [
        part
        for part in _side_by_side(inner)
        if hasattr(part, "predict") and not hasattr(part, "booster_")
    ]
    names = _attribute([*plain, model][0], "feature_names_in_")
    names = None if names is None else [str(name) for name in names]
    count = _attribute(model, "n_features_in_") if names is None else len(names)
    if names == [f"Column_{position}" for position in range(count or 0)]:
        names = None
    classes = _attribute(model, "classes_")
    if classes is not None and np.ndim(classes[0]):
        raise ValueError("it has several targets, and Whyboard explains one")
    classes = [] if classes is None else np.asarray(classes).tolist()
    only_scores = hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
    booster = _booster_levels(inner, names or [])
    levels = {}
    # A selection among columns that an earlier step added leads to no input.
    with suppress(LookupError):
        for position, own in _levels(inner, list(range(count or 0)), names or []):
            levels[position] = own
    levels |= {position: own for position, own in booster.items() if isinstance(own, list)}
    return {
        "name": getattr(last, "title", type(_unwrapped(last)).__name__),
        "inputs": names or (count and int(count)),
        "classes": classes,
        "scale": "value" if not classes else "score" if only_scores else "probability",
        "levels": list(levels.items()),
        "categories": [[position, own is not None] for position, own in booster.items()],
    }


def as_given(facts: Facts, frame: pd.DataFrame) -> Any:
    """A table in the form that the model was fitted on."""
    bare = isinstance(facts["inputs"], int) and not facts["categories"]
    return frame.to_numpy() if bare else frame


def predict(model: Any, facts: Facts, frame: pd.DataFrame) -> Any:
    rows = as_given(facts, frame)
    if facts["scale"] == "value":
        return model.predict(rows)
    if facts["scale"] == "score":
        return model.decision_function(rows)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(rows)
    return np.asarray(model.predict(rows))[:, None] == np.asarray(facts["classes"])


def _attribute(model: Any, name: str) -> Any:
    """A fitted attribute. Pipelines lack those that their first step does not have."""
    found = getattr(model, name, None)
    if found is None and name != "classes_" and hasattr(model, "steps"):
        step = next((step for _, step in model.steps if step not in (None, "passthrough")), None)
        return _attribute(step, name)
    return found


def _unwrapped(model: Any) -> Any:
    """The estimator inside searches, calibrators and the like, which gets the same inputs."""
    if getattr(model, "calibrated_classifiers_", None):
        return _unwrapped(model.calibrated_classifiers_[0].estimator)
    for name in "best_estimator_", "regressor_":
        if hasattr(model, name):
            return _unwrapped(getattr(model, name))
    kind = type(model).__name__
    if kind == "FrozenEstimator" or "Threshold" in kind:
        return _unwrapped(getattr(model, "estimator_", getattr(model, "estimator", None)) or kind)
    return model


def _levels(step: Any, columns: Sequence[int], names: list[str]) -> Iterator[tuple[int, list[Any]]]:
    """The levels that the encoders in a step know, for the inputs that reach them unchanged."""
    if not columns:
        return
    step = _unwrapped(step)
    own = [str(name) for name in getattr(step, "feature_names_in_", ())] or names
    if hasattr(step, "steps"):
        gaps: list[str] = []
        for _, part in step.steps:
            yield from ((j, levels + gaps) for j, levels in _levels(part, columns, names))
            if not _only_imputes(part):
                return
            gaps += [
                word for word in [getattr(part, "missing_values", None)] if isinstance(word, str)
            ]
    elif hasattr(step, "transformers_"):
        for _, part, chosen in step.transformers_:
            chosen = chosen if isinstance(chosen, slice) else np.atleast_1d(chosen).tolist()
            by_name = isinstance(chosen, list) and any(isinstance(c, str) for c in chosen)
            table = pd.Series(columns, own if len(own) == len(columns) else None, dtype=int)
            by_name |= isinstance(chosen, slice) and isinstance(chosen.start or chosen.stop, str)
            picked = table.loc[chosen] if by_name else table.iloc[chosen]
            yield from _levels(part, picked.tolist(), [str(name) for name in picked.index])
    elif getattr(step, "_preprocessor", None) is not None:
        yield from _levels(step._preprocessor, columns, names)
    elif type(step).__name__.endswith("Encoder") and hasattr(step, "categories_"):
        # An imputer's indicators may follow the columns.
        for column, levels in zip(columns, step.categories_, strict=False):
            plain = (None if v is pd.NA else v for v in levels.tolist())
            yield column, [v.item() if isinstance(v, np.generic) else v for v in plain]
    else:
        for part in _side_by_side(step):
            yield from _levels(part, columns, names)


def _side_by_side(step: Any) -> list[Any]:
    """The parts of a step that each get all of its inputs."""
    if type(step).__name__.startswith(("Voting", "Stacking")):
        return list(step.estimators_)
    return [part for _, part in getattr(step, "transformer_list", ())]


def _only_imputes(step: Any) -> bool:
    if step is None or isinstance(step, str):
        return True
    return type(step).__name__ == "SimpleImputer" and not pd.isna(step.statistics_).any()


def _booster_levels(model: Any, names: list[str]) -> dict[int, Any]:
    """For the inputs that a booster takes as categories: their levels in the order of their codes,
    True if it holds them in a form that only it can read, or None if it does not hold them.
    """
    model = _unwrapped(model)
    if hasattr(model, "steps"):
        last = model.steps[-1][1]
        found = _booster_levels(last, names)
        if len(model.steps) == 1 or not found:
            return found
        # A category that reaches the booster has kept its name, perhaps behind a step's prefix.
        places = {name.replace(" ", "_"): j for j, name in enumerate(names)}
        given = [str(name).replace(" ", "_") for name in getattr(last, "feature_names_in_", ())]
        inputs = {j: places.get(n, places.get(n.split("__", 1)[-1])) for j, n in enumerate(given)}
        return {place: own for j, own in found.items() if (place := inputs.get(j)) is not None}
    if parts := _side_by_side(model):
        return {j: own for part in parts for j, own in _booster_levels(part, names).items()}
    if hasattr(model, "get_booster"):
        booster = model.get_booster()
        wanted = [j for j, kind in enumerate(booster.feature_types or ()) if kind == "c"]
        if not wanted:
            return {}
        trees = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
        stored = trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", [])
        return {j: _xgboost_levels(stored[j]) if j < len(stored) else None for j in wanted}
    stored = getattr(getattr(model, "booster_", None), "pandas_categorical", None)
    if not stored:
        return {}
    text = model.booster_.model_to_string(1)
    listed = re.search(r"\[categorical_feature: ([\d,]+)\]", text)
    coded = {int(j) for j in listed[1].split(",")} if listed else set()
    if len(coded) < len(stored):
        # Ordered categories are not listed. They show as numbers from 0 to their last code.
        ranges = text.split("feature_infos=")[1].split("\n")[0].split()
        codes = {f"[0:{len(levels) - 1}]" for levels in stored}
        coded |= {j for j, span in enumerate(ranges) if span in codes}
    return dict(zip(sorted(coded), stored, strict=True)) if len(coded) == len(stored) else {}


def _xgboost_levels(stored: Facts) -> Any:
    values, offsets = stored["values"], stored.get("offsets")
    if not offsets:
        return values or None
    # XGBoost counts letters where it should count bytes, which garbles all but ASCII.
    if any(not 0 <= byte < 128 for byte in values):
        return True
    return [bytes(values[a:b]).decode() for a, b in zip(offsets, offsets[1:], strict=False)]  # noqa: RUF007
