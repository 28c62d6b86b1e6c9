"""What the attribution cards say, draw and export with groups and in ratios."""

import json
import re
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from pytest import approx
from visiting import Visitor, server_for
from whyboard import explain
from whyboard.components.server import downloads
from whyboard.components.server.services import RequestContext
from whyboard.components.workspaces.registry import WorkspaceRegistry
from whyboard.components.workspaces.sources import from_explainers

DATA = pd.DataFrame(np.random.default_rng(0).integers(4, size=(40, 3)), columns=list("abc"))
DATA.iloc[:2] = [[3, 3, 0], [0, 1, 1]]
DATA["copy"] = 2 * DATA.a
GROUP = "<b>Size</b>"
#: That of the group, in each row.
FACTORS = np.exp((DATA.a + DATA.b - (DATA.a + DATA.b).mean()) / 2)


def model(rows):
    return np.exp((rows.a + rows.b) / 2 - rows.c / 10)


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    explainers = [
        explain.Explainer(model, DATA, model(DATA), label="one"),
        explain.Explainer(lambda rows: 2 * model(rows), DATA, model(DATA), label="two"),
    ]
    return WorkspaceRegistry([from_explainers(explainers)], tmp_path_factory.mktemp("home"))


def shown(registry, key, view="", scale="ratio"):
    settings = {"scale": scale, "groups": json.dumps({GROUP: ["a", "b"]}), "variable": "b"}
    options = {f"{key}.view": view} if view else {}
    observations = "1,2" if view == "observations" else "1"
    address = "?" + urlencode({"methods": key, "observations": observations} | settings | options)
    visitor = Visitor(server_for(registry), address)
    visitor.settle()
    assert visitor.problems == []
    return visitor.charts[key], downloads.card_table(RequestContext(registry), address, key)


@pytest.mark.parametrize(
    ("key", "view", "factor"),
    [
        *(("break_down", view, FACTORS[0]) for view in ("steps", "pairs", "alone")),
        ("shapley", "", FACTORS[0]),
        ("compare", "models", FACTORS[0]),
        ("compare", "observations", np.exp(2.5)),
    ],
)
def test_a_groups_factor_is_in_the_chart_and_the_csv(registry, key, view, factor):
    chart, table = shown(registry, key, view)
    own = table[table.variable == GROUP]
    assert own.contribution.tolist() == approx([factor] * len(own))
    assert set(own.value) == {"a = 3, b = 3"}
    drawn = json.dumps(go.Figure(chart["figure"]).to_dict()["data"], ensure_ascii=False)
    assert f"× {factor:#.3g}" in drawn
    assert "&lt;b&gt;Size&lt;/b&gt;: a = " in drawn
    assert GROUP not in json.dumps(chart["figure"])
    if view != "models":
        assert f"multiplies the prediction by {factor:#.3g}" in chart["sentence"]


def test_the_ranking_gives_a_typical_factor(registry):
    chart, table = shown(registry, "shapley_values", "bars")
    typical = np.exp(np.log(FACTORS).abs().mean())
    assert (table.variable[0], table.importance[0]) == (GROUP, approx(typical))
    assert f"a factor of {typical:.2f} on average" in chart["sentence"]


def test_the_beeswarm_has_a_row_for_a_group_and_the_values_of_its_members(registry):
    chart, table = shown(registry, "shapley_values", "swarm")
    assert table[GROUP][:40].tolist() == approx(FACTORS.tolist())
    assert table["value of b"][:40].tolist() == DATA.b.tolist()
    assert sorted(chart["figure"]["data"][0]["x"]) == approx(sorted(np.log(FACTORS)), abs=1e-8)
    assert re.fullmatch(
        "&lt;b&gt;Size.*<br>by [ab]", chart["figure"]["layout"]["yaxis"]["ticktext"][0]
    )


def test_dependence_on_a_member_shows_the_whole_groups_contribution(registry):
    chart, table = shown(registry, "shapley_values", "dependence")
    assert table.contribution[:40].tolist() == approx(FACTORS.tolist())
    assert (set(table["contribution of"]), set(table.colour)) == ({GROUP}, {"a"})
    assert "b, with the rest of its group, multiplies" in chart["sentence"]


def test_the_aspects_card_offers_its_proposal(registry):
    visitor = Visitor(server_for(registry), "?methods=aspects&aspects.cut=0.9")
    assert "Use this group" in visitor.page()
    assert visitor.charts["aspects"]["sentence"] == "a and copy go together (association 1.00)."
