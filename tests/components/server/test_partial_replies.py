"""A page that is patched by many replies must equal a fresh load of its address."""

import json
import random

import pytest
from dash import html
from plotly.io.json import to_json_plotly
from visiting import Visitor, server_for
from whyboard.components.catalog import CARDS
from whyboard.components.lessons import LESSONS
from whyboard.components.pages.regions import Region
from whyboard.components.workspaces.local_files import LocalFiles, open_files
from whyboard.components.workspaces.registry import WorkspaceRegistry


class Screen(Visitor):
    """Applies replies as the browser does."""

    def __init__(self, *given):
        super().__init__(*given)
        self.regions = {}

    def ask(self, *actions):
        self.reply = super().ask(*actions)
        for name, children in json.loads(to_json_plotly(self.reply["children"])).items():
            self.regions[name] = children
            for node in nodes(children):
                if node["props"].get("id") in list(self.shown):
                    self.regions[node["props"]["id"]] = node["props"].pop("children", None)
        return self.reply

    def content(self):
        regions = json.loads(json.dumps({name: self.regions[name] for name in self.shown}))
        for node in nodes(list(regions.values())):
            if isinstance(name := node["props"].get("id"), dict):
                node["props"] |= self.reply["controls"][name["control"]]
        charts = {key: json.loads(to_json_plotly(self.charts[key])) for key in self.reply["cards"]}
        return regions, charts

    def random_action(self, rng):
        """A click on any button, or a new value in any control, that is on the screen."""
        actions = []
        for node in nodes(list(self.content()[0].values())):
            props = node["props"]
            if props.get("data-action") not in (None, *BROWSERS_OWN):
                value = "Rose" if "data-input" in props else json.loads(str(props["data-value"]))
                actions.append((props["data-action"], value))
            elif isinstance(props.get("id"), dict) and props["id"]["control"] != "example":
                actions += [(props["id"]["control"], random_value(node, rng))] * 3
        return rng.choice(actions)


BROWSERS_OWN = (
    "download",
    "go",
    "report",
    "copy",
    "choose",
    "fold",
    "workspace:delete",
    "workspace:fit",
)


def nodes(tree):
    if isinstance(tree, list):
        return [node for part in tree for node in nodes(part)]
    return [tree, *nodes(tree["props"].get("children"))] if isinstance(tree, dict) else []


def random_value(node, rng):
    props = node["props"]
    chips = [
        chip["props"]["value"] for chip in nodes(props.get("children")) if chip["type"] == "Chip"
    ]
    values = chips or [c["value"] if isinstance(c, dict) else c for c in props.get("data", ())]
    if isinstance(props["value"], list):
        return rng.sample(values, min(len(values), rng.randint(1, 2)))
    numbers = [props.get("min", 1), props.get("min", 1) + 2 * props.get("step", 1)]
    return rng.choice(values or (["2", ""] if node["type"] == "TextInput" else numbers))


def check(server, address, actions, seed=0):
    screen, rng = Screen(server, address), random.Random(seed)
    screen.settle()
    for action in actions:
        screen.settle(action := action or screen.random_action(rng))
        fresh = Screen(server, screen.address)
        fresh.settle()
        assert screen.content() == fresh.content(), action


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("example", ["titanic&models=glm,cart", "awkward"])
def test_after_any_actions_on_a_board(registry, example, seed):
    methods = ",".join(random.Random(seed).sample(sorted(CARDS), 2))
    check(server_for(registry), f"?example={example}&methods={methods}", [None] * 20, seed)


@pytest.mark.parametrize("lesson", list(LESSONS)[:2])
def test_after_any_actions_in_a_lesson(registry, lesson):
    check(server_for(registry), f"?lesson={lesson}&methods=ale&models=glm", [None] * 6)


@pytest.mark.parametrize("seed", range(2))
def test_after_any_changes_to_a_workspace(files, tmp_path, seed):
    registry = WorkspaceRegistry([], tmp_path)
    models = [files / "glm.joblib", files / "bare.joblib"]
    stored = open_files(registry, LocalFiles(files / "people.csv", models, "Survived"))
    check(server_for(registry), "?page=data&methods=ale", [None] * 20, seed)
    stored.loader.release()


def test_between_two_rows_with_equal_inputs(registry, titanic):
    inputs = titanic.rows.drop(columns="survived").reset_index(drop=True)
    groups = titanic.rows.survived.reset_index(drop=True).groupby([inputs[name] for name in inputs])
    outcomes = next(group for _, group in groups if group.nunique() == 2)
    rows = [("row", int(row)) for row in outcomes.drop_duplicates().index]
    check(server_for(registry), "?models=glm&methods=break_down", rows)


def test_a_region_can_show_nothing_that_its_signature_does_not_cover():
    text = "hidden"
    with pytest.raises(TypeError, match="plain function"):
        Region("a", lambda: html.P(text))
    with pytest.raises(TypeError, match="no fingerprint"):
        Region("a", lambda part: part, html.P(text))
