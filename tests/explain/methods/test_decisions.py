"""Metrics and suggestions follow the decisions of the model's own `predict`."""

from unittest.mock import Mock

import numpy as np
import pytest
from features import needs_guess
from owners import NUMBERS, loans, save
from path_models import MODELS as PATH_MODELS
from path_models import fitted, table
from pytest import approx
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from whyboard import explain
from whyboard.explain import Explainer, InputError, load_model
from whyboard.explain.examples import EXAMPLES

TABLE, Z = loans(400)
X, Y = TABLE[NUMBERS], np.where(Z > 2, 2, 1)


def scaled(model):
    return make_pipeline(StandardScaler(), model)


LOGISTIC = scaled(LogisticRegression())
MODELS = {
    "fixed": FixedThresholdClassifier(LOGISTIC, threshold=0.8),
    "fixed for the first class": scaled(
        FixedThresholdClassifier(LogisticRegression(), threshold=0.3, pos_label=1)
    ),
    "fixed on scores": FixedThresholdClassifier(
        LOGISTIC, threshold=-1.0, response_method="decision_function"
    ),
    "tuned": TunedThresholdClassifierCV(LOGISTIC, cv=2),
    "tuned for the class 1": TunedThresholdClassifierCV(LOGISTIC, scoring="f1", cv=2),
    "svc": scaled(SVC(probability=True, class_weight="balanced", random_state=0)),
    "forest with ties": RandomForestClassifier(4, random_state=0),
}


@pytest.mark.filterwarnings("ignore:.*probability.*:FutureWarning")
@pytest.mark.parametrize(
    ("name", "in_a_file"),
    [(name, False) for name in MODELS] + [("tuned", True), ("tuned for the class 1", True)],
)
def test_decisions_are_the_models_own(name, in_a_file, tmp_path):
    model = MODELS[name].fit(X, Y)
    given = load_model(save(tmp_path, model=model)) if in_a_file else model
    ex, decided = Explainer(given, X, Y), model.predict(X)
    for target in 1, 2:
        found = explain.performance(ex.for_class(target))
        assert found.confusion.to_numpy().tolist() == metrics.confusion_matrix(Y, decided).tolist()
    chances = ex.predict(X)
    assert (decided[chances > ex.threshold + 0.01] == 2).all()
    assert (decided[chances < ex.threshold - 0.01] == 1).all()
    for row in np.argsort(abs(chances - ex.threshold + 0.2))[:3]:
        ways = explain.counterfactuals(ex, X.iloc[[row]]).table
        assert set(model.predict(ways[NUMBERS])) == {3 - decided[row]}


def test_a_given_threshold_is_for_the_target_class_and_replaces_the_models():
    model = MODELS["fixed"].fit(X, Y)
    assert Explainer(model, X).threshold == 0.8
    ex = Explainer(model, X, Y, target_class=1, threshold=0.9)
    recall = metrics.recall_score(Y == 1, model.predict_proba(X)[:, 0] >= 0.9)
    assert explain.performance(ex).metrics["recall"] == approx(recall)
    assert ex.for_class(2).threshold == approx(0.1)
    assert explain.counterfactuals(ex, X.iloc[[0]]).target == 0.9
    with pytest.raises(InputError, match="from 0 to 1"):
        Explainer(model, X, threshold=10)


def test_a_class_of_the_users_own_decides_for_itself():
    class Cautious:
        classes_ = (1, 2)

        def predict_proba(self, rows):
            return np.c_[rows.age / 100, 1 - rows.age / 100]

        def predict(self, rows):
            return np.where(rows.age > 30, 1, 2)

    ex = Explainer(Cautious(), X, Y)
    assert explain.performance(ex).metrics["accuracy"] == approx(
        np.mean(Cautious().predict(X) == Y)
    )
    assert ex.threshold == 0.7


def test_a_threshold_decides_alike_on_every_scale():
    wine = EXAMPLES["wine"]().explainer("glm").for_class("B").with_threshold(0.05)
    expected = wine.predict(wine.data) >= 0.05
    for ex in wine, wine.in_log_odds(), wine.in_raw_scores():
        assert list(ex.decisions() == ex.output) == list(expected)
        decided = [explain.decision(ex, row).decision for _, row in wine.data.head(12).iterrows()]
        assert [label == "B" for label in decided] == list(expected[:12])


def test_the_error_rate_of_importance_is_at_the_threshold(titanic):
    ex = titanic.explainer("glm")
    for chance in 0.2, 0.5:
        wrong = (ex.predict(ex.data) >= chance) != (ex.y == "yes")
        found = explain.importance(ex.with_threshold(chance), "error_rate", 1)
        assert found.full_loss == pytest.approx(wrong.mean())


def test_a_regression_makes_no_decision(boston):
    ex = boston.explainer("linear")
    with pytest.raises(explain.InputError, match="predicts a number"):
        explain.decision(ex, ex.data.iloc[0])


@pytest.mark.parametrize(("classes", "model"), [m[1:] for m in PATH_MODELS if m[1] > 1][::2])
def test_new_rows_get_the_model_s_own_decision_on_every_path(classes, model):
    data, targets = table(5, 400)
    model = fitted(model, data[:90], targets[classes][:90])
    ex = explain.Explainer(model, data[:90], guess=needs_guess(model))
    rows = np.array([ex.encode(row) for _, row in data[90:].iterrows()])
    assert list(ex.decisions(rows)) == list(np.ravel(model.predict(data[90:])))
    if hasattr(model, "predict_proba"):
        chances = model.predict_proba(data[90:])[:, -1]
        flagged = ex.with_threshold(float(chances[7])).decisions(rows) == ex.output
        assert list(np.delete(flagged, 7)) == list(np.delete(chances >= chances[7], 7))


def test_a_forests_ties_are_put_to_the_model_and_other_new_rows_are_not():
    model = RandomForestClassifier(4, random_state=0).fit(X, Y)
    ex, rows = Explainer(model, X, Y), X.apply(np.random.default_rng(0).permutation)
    assert (ex.predict(X) == 0.5).any()
    assert list(ex.decisions()) == list(model.predict(X) - 1)
    binding = ex.engine.predictor.binding
    binding.decide = Mock(wraps=binding.decide)
    codes = np.array([ex.encode(row) for _, row in rows.iterrows()])
    assert list(ex.decisions(codes)) == list(model.predict(rows) - 1)
    asked = sum(len(call.args[0]) for call in binding.decide.call_args_list)
    assert 0 < asked <= (abs(ex.predict(rows) - 0.5) < 0.3).sum() < len(rows) / 2
