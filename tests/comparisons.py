"""The answers of many methods at once, to hold one explainer against another."""

import pandas as pd
import pytest
from features import needs_guess
from path_models import MODELS, fitted, table
from pytest import approx
from whyboard import explain

#: A model for each path, and the boosters that take categories.
KINDS = [MODELS[i] for i in (2, 11, 17, 22, 26, 31)]
every_path = pytest.mark.parametrize(
    ("path", "classes", "model"), KINDS, ids=[f"{i}-{m[0]}" for i, m in enumerate(KINDS)]
)


def problem(model, classes):
    """A maker of explainers, a table with a target and an unused column, and a tolerance."""
    data, targets = table(3)
    model = fitted(model, data, targets[classes])
    data = data.assign(y=targets[classes], site=["north", "south", "far north"] * 30)

    def explainer(rows, **options):
        return explain.Explainer(model, rows, "y", guess=needs_guess(model), **options)

    return explainer, data, 1e-5 if "XGB" in repr(model) else 1e-9


def by_variable(result, column="contribution"):
    return result.table.set_index("variable")[column].sort_index()


def answers(ex, obs):
    curves = {
        "pdp": explain.partial_dependence(ex, "real"),
        "pdp of levels": explain.partial_dependence(ex, "kind"),
        "groups": explain.partial_dependence(ex, "rounded", groups="kind"),
        "map": explain.partial_dependence_2d(ex, "kind", "real", points=4),
        "local": explain.local_dependence(ex, "real"),
        "ale": explain.ale(ex, "real", bins=4),
        "ale of levels": explain.ale(ex, "kind"),
    }
    return {name: result.table.y for name, result in curves.items()} | {
        "baseline": [ex.baseline],
        "shapley": by_variable(explain.shapley(ex, obs)),
        "break_down": by_variable(explain.break_down(ex, obs)),
        "shapley_values": explain.shapley_values(ex, pd.DataFrame([obs] * 2)).table.stack(),
        "oscillations": explain.oscillations(ex, obs).table.iloc[:, 1],
        "performance": explain.performance(ex).table["value"],
    }


def assert_same_answers(ours, theirs, obs, tolerance):
    expected = answers(theirs, obs)
    for name, found in answers(ours, obs).items():
        assert list(found) == approx(list(expected[name]), abs=tolerance, nan_ok=True), name
