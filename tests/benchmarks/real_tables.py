"""Real tables from R's data sets, and the default models that people fit on them."""

from functools import cache

import pandas as pd
from harness import r_datasets
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

#: Each table's file and target, and the columns that give the target away or name a row.
TABLES = {
    "lending": ("modeldata/lending_club", "Class", []),
    "happiness": ("wooldridge/happiness", "vhappy", ["happy"]),
    "hotels": ("modeldata/hotel_rates", "avg_price_per_room", ["arrival_date"]),
    "churn": ("modeldata/wa_churn", "churn", []),
}


@cache
def table(name):
    """Levels as their codes and gaps as medians, so that every peer takes it. And the target."""
    file, target, left_out = TABLES[name]
    data = pd.read_pickle(r_datasets() / f"{file}.pkl.compress", compression="xz")
    data = data.drop(columns=["rownames", *left_out]).dropna(subset=target)
    data = data.apply(
        lambda c: c if c.dtype.kind in "biuf" else pd.Series(c.factorize()[0], c.index)
    )
    data = data.astype(float).fillna(data.median()).reset_index(drop=True)
    y = data.pop(target)
    return data, y.astype(int) if y.nunique() == 2 else y


def is_classification(name):
    return table(name)[1].dtype.kind == "i"


@cache
def forest(name):
    make = RandomForestClassifier if is_classification(name) else RandomForestRegressor
    return make(random_state=0).fit(*table(name))


@cache
def booster(name, trees=500, leaves=63):
    make = LGBMClassifier if is_classification(name) else LGBMRegressor
    return make(n_estimators=trees, num_leaves=leaves, random_state=0, verbose=-1).fit(*table(name))
