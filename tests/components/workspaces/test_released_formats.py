"""What a release stored opens whole. The files are described in tests/fixtures/README.md."""

import json
import shutil
from pathlib import Path

import pytest
from pytest import approx
from visiting import Visitor, server_for
from whyboard.components.workspaces import model_changes, receiving
from whyboard.components.workspaces.registry import WorkspaceRegistry

FOLDER = Path(__file__).parents[2] / "fixtures" / "workspace_format_1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text("utf-8"))


def on_disk(folder):
    registry = WorkspaceRegistry([], shutil.copytree(FOLDER / "home", folder))
    [key] = registry
    return registry, registry.stored(key)


def exported(folder):
    registry = WorkspaceRegistry([], folder)
    with (FOLDER / "exported.whyboard").open("rb") as file:
        return registry, receiving.receive(registry, file, "exported.whyboard", None, "")[0]


@pytest.mark.parametrize("source", [on_disk, exported])
def test_a_workspace_of_format_1_opens_whole(source, tmp_path):
    registry, stored = source(tmp_path / "home")
    # Under another scikit-learn, each model takes the click that sets up its own version.
    for model in stored.load().models:
        if model.need == "libraries":
            model_changes.fetch_libraries(stored, model.record.label)
    workspace, loaded = stored.workspace, stored.load()
    assert [model.problem for model in loaded.models] == ["", "", ""]
    assert (workspace.title, workspace.name_of(1)) == (EXPECTED["title"], "Zoë 1")
    assert loaded.y.name == "Survived"
    assert loaded.reading.frame.iloc[1].map(str).to_dict() == EXPECTED["first_row"]
    assert {n: [v.label, v.kind] for n, v in workspace.variables.items()} == EXPECTED["variables"]
    assert list(workspace.rows) == EXPECTED["held_out"]
    assert stored.observations == {"Rose, old": EXPECTED["observation"]}
    assert list(workspace.models) == list(EXPECTED["models"])
    for label, expected in EXPECTED["models"].items():
        ex = workspace.models[label].explainer()
        assert ex.predict(EXPECTED["observation"])[0] == approx(expected["prediction"], abs=1e-12)
        assert ex.baseline == approx(expected["baseline"], abs=1e-12)
    address = r"?observations=Rose\, old&models=glm,bare,cart&methods=shapley"
    visitor = Visitor(server_for(registry), address)
    assert visitor.settle()["cards"]["shapley"]["state"] == "ready"
    assert "Rose, old" in visitor.charts["shapley"]["sentence"]
