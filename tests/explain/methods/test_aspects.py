"""Associations against SciPy's, and the groups that are proposed from them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats
from whyboard import explain
from whyboard.explain import Explainer, InputError


def mixed(seed, rows=80):
    rng = np.random.default_rng(seed)
    base = rng.normal(size=rows)
    noisy = base + rng.normal(0, [[0.3], [0.6], [0.4], [0.5]], (4, rows))
    return pd.DataFrame(
        {
            "real": base,
            "tied": -noisy[0].round(),
            "gappy": np.where(rng.random(rows) < 0.2, np.nan, noisy[1]),
            "kind": np.array(list("cabd"))[np.digitize(noisy[2], [-1, 0, 1])],
            "flag": noisy[3] > 0,
            "apart": rng.normal(size=rows),
        }
    )


def explainer(data, **options):
    return Explainer(lambda rows: np.zeros(len(rows)), data, **options)


def by_scipy(data, first, second):
    pair = data[[first, second]].dropna()
    levels, n = [name for name in pair if name in ("kind", "flag")], len(pair)
    if not levels:
        return abs(stats.spearmanr(pair[first], pair[second]).statistic)
    if len(levels) == 1:
        parts = [part.drop(columns=levels).iloc[:, 0] for _, part in pair.groupby(levels)]
        return max((stats.kruskal(*parts).statistic - len(parts) + 1) / (n - len(parts)), 0) ** 0.5
    counts = pd.crosstab(pair[first], pair[second])
    phi = stats.chi2_contingency(counts, correction=False).statistic / n
    r, k = counts.shape
    sides = [side - (side - 1) ** 2 / (n - 1) for side in (r, k)]
    return (max(phi - (r - 1) * (k - 1) / (n - 1), 0) / (min(sides) - 1)) ** 0.5


@pytest.mark.parametrize("weighted", [False, True])
def test_associations_are_scipys_on_rows_repeated_by_weight(weighted):
    data = mixed(0)
    weights = np.random.default_rng(0).integers(1, 4 if weighted else 2, len(data))
    found = explain.aspects(explainer(data, weights=weights)).associations
    repeated = data.loc[data.index.repeat(weights)]
    for pair in combinations(data, 2):
        assert found.loc[pair] == found.loc[pair[::-1]] == approx(by_scipy(repeated, *pair))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cut", [0.2, 0.5, 0.75])
def test_groups_reach_the_cut_and_no_two_could_be_joined(seed, cut):
    ex = explainer(mixed(seed))
    result = explain.aspects(ex, cut)
    parts = result.table.groupby("group")["variable"].apply(list).to_dict()
    matrix = result.associations
    assert all(matrix.loc[p, p].min(axis=None) >= cut for p in parts.values())
    assert all(matrix.loc[p, q].min(axis=None) < cut for p, q in combinations(parts.values(), 2))
    assert parts["apart"] == ["apart"] or cut < 0.5
    for groups in parts, result.groups:
        applied = ex.with_groups(groups).groups
        assert {n: set(m) for n, m in applied.items()} == {
            n: set(p) for n, p in parts.items() if p[1:]
        }


def test_constants_and_identifiers_go_with_nothing():
    data = mixed(1)[["real", "kind"]].assign(one=1.0, word="w", id=[f"r{i}" for i in range(80)])
    matrix = explain.aspects(explainer(data)).associations
    assert matrix[["one", "word", "id"]].sum().tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("columns", "name"),
    [
        (["bill_amt1", "bill_amt2", "bill_amt3"], "Bill amt variables"),
        (["Number of rooms", "Share of rooms"], "Rooms variables"),
        (["x1", "x2", "x3"], "x1, x2 and x3"),
        (["living surface", "bedrooms", "bathrooms"], "living surface and related"),
        (["siblings or spouses aboard", "parents aboard"], "parents aboard and related"),
        (["a", "b"], "a and b 2"),
    ],
)
def test_a_group_has_a_readable_name_that_no_variable_has(columns, name):
    data = mixed(2)
    data = pd.DataFrame(dict.fromkeys(columns, data.real) | {"a and b": data.apart})
    assert explain.aspects(explainer(data), 1).groups == {name: tuple(columns)}


def test_one_variable_stands_alone_and_a_bad_cut_is_refused():
    ex = explainer(mixed(0)[["real"]])
    assert explain.aspects(ex).table.to_numpy().tolist() == [["real", "real"]]
    with pytest.raises(InputError, match="cut must be a number from 0 to 1"):
        explain.aspects(ex, 50)
