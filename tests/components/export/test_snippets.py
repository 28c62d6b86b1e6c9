"""Each card's Python is run, and must give the card's own numbers and chart."""

import pickle

import awkward
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from whyboard.components.catalog import CARDS
from whyboard.components.compute.cards import card_for, evaluate
from whyboard.components.compute.jobs import JobQueue
from whyboard.components.compute.task import works
from whyboard.components.export.snippets import snippet
from whyboard.components.figures.builder import Canvas
from whyboard.components.state.view import read_address
from whyboard.components.workspaces import changes
from whyboard.components.workspaces.local_files import LocalFiles, open_files
from whyboard.components.workspaces.registry import WorkspaceRegistry


def check(registry, address, key, **given):
    view = read_address(address, registry)[0]
    card = card_for(view, key)
    exec(snippet(card), names := dict(given))
    tasks = [task for task in card.query.tasks if task.call.role == "chart"]
    for task, result in zip(tasks, names["results"], strict=True):
        *_, expected = pickle.loads(pickle.dumps(task)).run(view.workspace)
        pd.testing.assert_frame_equal(result.table, expected.table)
    jobs = JobQueue().finished("test", works(view.workspace, card.query.tasks), 100)
    [made] = evaluate([card], [Canvas(width=728)], jobs)
    assert marks(names["chart"]) == marks(go.Figure(made.content.figure))


def marks(figure):
    """What is drawn, less the words, in which a script knows no observation's name."""
    return [(trace.type, np.size(trace.x), np.size(trace.y)) for trace in figure.data]


@pytest.mark.parametrize("key", CARDS)
def test_each_view_of_a_card(registry, key):
    options = {option.key: option for option in CARDS[key].options(2)}
    for view in options["view"].choices if "view" in options else [""]:
        asked = "example=loans&models=glm&observations=Anna,Jonas&class=bad&shapley_values.rows=50"
        check(registry, f"?{asked}&{key}.view={view}&ale.bins=5&scale=log_odds", key)


def test_each_row_is_left_out_of_its_own_neighbours(registry):
    check(registry, "?example=loans&models=glm&observations=Anna,2", "neighbours")


def test_awkward_names_and_values_stay_text(registry):
    explainers = awkward.explainers()
    check(registry, "?example=awkward&variable=day", "ceteris_paribus", explainers=explainers)
    check(registry, "?example=awkward&observations=1,2", "compare", explainers=explainers)


def test_a_workspace_is_rebuilt_from_its_files(files, tmp_path, monkeypatch):
    registry = WorkspaceRegistry([], tmp_path)
    stored = open_files(
        registry, LocalFiles(files / "people.csv", [files / "glm.joblib"], "Survived")
    )
    changes.fit(stored, ["cart"])
    for file in stored.current.files.values():
        (tmp_path / file.name).write_bytes(stored.folder.path(file).read_bytes())
    monkeypatch.chdir(tmp_path)
    check(registry, "?models=glm,cart", "shapley")


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        ("shapley", 'cohort=decision=good&threshold=70&groups={"Loan":["duration","purpose"]}'),
        ("performance", "cohort=age>30&weights=credit_amount&threshold=30&class=bad"),
    ],
)
def test_the_board_s_settings_are_in_the_python(registry, key, settings):
    check(registry, f"?example=loans&models=glm,gbm&{settings}", key)
