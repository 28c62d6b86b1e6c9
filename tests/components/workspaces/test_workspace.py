import pandas as pd
import pytest
from whyboard.components.workspaces.sources import from_explainers
from whyboard.explain import Explainer, InputError

DATA = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]})


def on(data):
    return Explainer(lambda frame: frame.sum(axis=1), data, label="m")


def test_models_may_share_a_label_and_use_different_columns():
    workspace = from_explainers([on(DATA[["b"]]), on(DATA)], {"Ann": {"a": 0, "b": 9}})
    assert [entry.explainer().label for entry in workspace.models.values()] == ["m", "m 2"]
    assert workspace.observations == {"Ann": {"a": 0, "b": 9}}
    assert list(workspace.variables) == ["b", "a"]


@pytest.mark.parametrize("other", [DATA.head(2), DATA[::-1]])
def test_models_on_different_tables_are_refused(other):
    with pytest.raises(InputError, match="same table"):
        from_explainers([on(DATA), on(other)])
