import awkward
import joblib
import numpy as np
import pandas as pd
import pytest
from whyboard import explain
from whyboard.explain.data.weighting import Amounts, Weighting
from whyboard.explain.models import training

DATA = awkward.table(400)
PRICE = awkward.price(DATA).rename("price")
TARGETS = {
    "price": PRICE,
    "band": pd.qcut(PRICE, 3, labels=list("lmh")).astype(str).mask(DATA.index < 5),
}


def test_dates_names_and_constants_are_left_out():
    assert training.unusable(DATA.assign(number=range(400), year=range(1600, 2000))) == [
        "day",
        "same",
        "id",
        "number",
    ]


@pytest.mark.parametrize("kind", training.KINDS)
@pytest.mark.parametrize("target", TARGETS)
def test_each_kind_learns_from_a_table_with_gaps_and_text(kind, target):
    y, data = TARGETS[target], DATA.drop(columns=training.unusable(DATA))
    classes = training.has_classes(y)
    fitting, held = training.split(y, classes)
    model = training.fit(kind, data, y, fitting, classes)
    result = explain.performance(explain.Explainer(model, DATA, y, rows=held))
    assert list(result.rows) == list(held)
    assert result.metrics["auc" if classes else "r2"] > (0.8 if classes else 0.5)


@pytest.mark.parametrize("kind", ["gam", "svm"])
def test_a_fitted_model_passes_the_upload_filter(kind, tmp_path):
    data = DATA.drop(columns=training.unusable(DATA))
    model = training.fit(kind, data, PRICE, np.arange(300), classes=False)
    joblib.dump(model, tmp_path / "model")
    loaded = explain.Explainer(explain.load_model(tmp_path / "model"), DATA)
    assert loaded.predict(DATA) == pytest.approx(explain.Explainer(model, DATA).predict(DATA))


def test_the_split_holds_out_a_quarter_of_each_class_and_no_row_twice():
    y = pd.Series(["a"] * 80 + ["b"] * 16 + ["c"] + [None] * 3)
    fitting, held = training.split(y, classes=True)
    assert y[held].value_counts().to_dict() == {"a": 20, "b": 4}
    assert sorted([*fitting, *held]) == list(range(97))


@pytest.mark.parametrize(
    ("y", "message"),
    [([1, 2], "12 rows"), (["a"] * 20, "1 different"), (list(map(str, range(99))), "99 different")],
)
def test_a_target_that_cannot_be_learned_is_named(y, message):
    with pytest.raises(explain.InputError, match=message):
        training.split(pd.Series(y), classes=True)


@pytest.mark.parametrize("classes", [True, False])
@pytest.mark.parametrize("kind", list(training.KINDS))
def test_levels_in_their_compact_form_give_as_good_a_model(kind, classes, monkeypatch):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.choice(list("uvwx"), 400), "b": rng.normal(size=400)})
    data.loc[::9, "a"] = None
    y = data.a.isin(["u", "x"]) * 1
    monkeypatch.setattr(training, "MAX_DENSE_CELLS", 0)
    model = training.fit(kind, data, y, np.arange(300), classes)
    rows = data.astype({"a": object}).where(data.notna(), np.nan)
    assert model.score(rows[300:], y[300:]) > 0.9
    assert len(model.predict(rows.assign(a="new"))) == 400


@pytest.mark.parametrize("kind", training.KINDS)
@pytest.mark.parametrize("classes", [True, False])
def test_every_kind_is_fitted_with_the_weights(kind, classes):
    # Each value of x has one row of each outcome, so only the weights can favour one.
    data, y = pd.DataFrame({"x": np.arange(120) // 2 % 5}), pd.Series(np.arange(120) % 2)
    weighting = Weighting(weights=Amounts(np.where(y, 900.0, 100.0), "w", None))
    model = training.fit(kind, data, y, np.arange(120), classes, None, weighting)
    predicted = model.predict_proba(data)[:, 1] if classes else model.predict(data)
    assert predicted.mean() == pytest.approx(0.9, abs=0.06)
