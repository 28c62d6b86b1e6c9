"""Which of three grapes a wine was made from: a problem with more than two classes."""

import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .example import DATA, Example, Recipe, logistic_regression

RECIPES = {
    "glm": Recipe(
        "Multinomial logistic regression",
        lambda: make_pipeline(StandardScaler(), logistic_regression(1 / 0.3)),
    ),
    "rf": Recipe("Random forest of 100 trees", lambda: RandomForestClassifier(100, random_state=0)),
    "gbm": Recipe(
        "Gradient boosting with 30 rounds of two-level trees",
        lambda: HistGradientBoostingClassifier(max_iter=30, max_depth=2, random_state=0),
    ),
}
_LABELS = {
    "alcalinity_of_ash": "Alkalinity of ash",
    "od280/od315_of_diluted_wines": "OD280/OD315",
    "color_intensity": "Colour intensity",
}


def load() -> Example:
    table = pd.read_csv(DATA / "wine.csv")
    table["cultivar"] = table.pop("target").map(dict(enumerate("ABC")))
    training, test = train_test_split(
        table, test_size=0.4, stratify=table["cultivar"], random_state=0
    )
    return Example(
        title="Wine",
        description=(
            "Chemical measurements of 178 Italian wines from three cultivars of grape. The models "
            "are fitted on a random 106 wines and explained on the other 72."
        ),
        source="M. Forina and others (PARVUS, Genoa), through the UCI repository and scikit-learn.",
        target="cultivar",
        training=training.reset_index(drop=True),
        rows=test.reset_index(drop=True),
        recipes=RECIPES,
        labels={name: name.replace("_", " ").capitalize() for name in table} | _LABELS,
        units={"alcohol": "%"},
        class_labels={letter: f"cultivar {letter}" for letter in "ABC"},
        opening_observation=f"Row {list(test['cultivar']).index('C') + 1}",
        opening_models=("glm", "rf"),
        opening_variable="flavanoids",
    )
